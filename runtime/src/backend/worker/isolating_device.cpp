#include "backend/worker/isolating_device.hpp"

#include <algorithm>
#include <utility>

#include "backend/worker/mixed_queue.hpp"

namespace kerndock::backend::worker {
namespace {

/// One of this process's, whose work needs the device's own queue.
class LocalTexture final : public Texture {
 public:
  explicit LocalTexture(std::unique_ptr<Texture> texture) : texture_(std::move(texture)) {
    handle = texture_->handle;
  }

  void load(const Texels& source, std::byte* scratch, Sink& sink) const override {
    auto* queue = dynamic_cast<MixedQueue*>(&sink);
    texture_->load(source, scratch, queue != nullptr ? queue->local() : sink);
  }

 private:
  std::unique_ptr<Texture> texture_;
};

class MixedStreams final : public NativeStreams {
 public:
  MixedStreams(std::shared_ptr<Device> device, std::shared_ptr<Crew> crew)
      : device_(std::move(device)), crew_(std::move(crew)), own_(*device_->native_streams()) {}

  std::unique_ptr<Queue> adopt(void* stream, Users users) override {
    return std::make_unique<MixedQueue>(device_, own_.adopt(stream, users), crew_, true);
  }
  [[nodiscard]] void* stream_of(const Queue& queue) const override {
    return own_.stream_of(static_cast<const MixedQueue&>(queue).own());
  }
  [[nodiscard]] std::uint64_t identify(void* stream) const override {
    return own_.identify(stream);
  }
  void order(void* earlier, void* later) override { own_.order(earlier, later); }
  [[nodiscard]] bool is_captured(void* stream) const noexcept override {
    return own_.is_captured(stream);
  }
  [[nodiscard]] std::uint64_t identify_capture(void* stream) const override {
    return own_.identify_capture(stream);
  }
  void when_capture_is_destroyed(void* stream, std::function<void()> ended) override {
    own_.when_capture_is_destroyed(stream, std::move(ended));
  }

 private:
  std::shared_ptr<Device> device_;
  std::shared_ptr<Crew> crew_;
  NativeStreams& own_;
};

std::shared_ptr<Crew> make_crew(Device& device, const std::shared_ptr<Arena>& arena,
                                const Options& options, const Log& log) {
  const bool is_asynchronous = device.info().can.runs_gpu_code;
  Setup setup{
      {device.info().name, arena->sharing().identity(), options.exact_blame || !is_asynchronous},
      environment_with(),
      options.timeout,
      is_asynchronous};
  return make_for_this_process<Crew>(std::move(setup), options.spares, arena, log);
}

class IsolatingDevice final : public Device {
 public:
  IsolatingDevice(std::unique_ptr<Device> device, const Options& options, const Log& log)
      : own_(std::move(device)),
        info_(own_->info()),
        arena_(std::make_shared<Arena>(own_->make_sharing(), own_->memory().device_total / 16)),
        workers_(make_crew(*own_, arena_, options, log)) {
    info_.can.isolates = true;
    if (own_->native_streams() != nullptr) streams_.emplace(own_, workers_.crew);
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] Workers* workers() override { return &workers_; }

  std::unique_ptr<Queue> make_queue(int priority) override {
    workers_.crew->check_not_inherited();
    return std::make_unique<MixedQueue>(own_, own_->make_queue(priority), workers_.crew, false);
  }

  [[nodiscard]] NativeStreams* native_streams() override { return streams_ ? &*streams_ : nullptr; }

  std::unique_ptr<Texture> make_texture(const Texels& sampled) override {
    return std::make_unique<LocalTexture>(own_->make_texture(sampled));
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    workers_.crew->check_not_inherited();
    return {arena_->allocate(bytes, Arena::Side::pinned, 0),
            [arena = arena_](void* memory) { arena->release(memory, 0, nullptr); }};
  }

  [[nodiscard]] MemoryStats memory() const override {
    MemoryStats stats = own_->memory();
    stats.reserved += arena_->reserved();
    return stats;
  }

  void trim() override {
    own_->trim();
    workers_.trim();
  }

  std::unique_ptr<DeviceGraph> make_graph(std::span<const std::vector<std::size_t>> after,
                                          const EmitStep& emit) override {
    return own_->make_graph(after, emit);
  }
  [[nodiscard]] std::unique_ptr<Sharing> make_sharing() override { return own_->make_sharing(); }
  std::unique_ptr<Module> load(std::span<const image::Image> images) override {
    return own_->load(images);
  }
  [[nodiscard]] std::string assemble(const std::string& ptx) const override {
    return own_->assemble(ptx);
  }
  [[nodiscard]] TexturePlan plan_texture(const Texels& source, std::byte* scratch) const override {
    return own_->plan_texture(source, scratch);
  }
  void make_tensor_map(const Tensor& tensor, void* map) const override {
    own_->make_tensor_map(tensor, map);
  }
  [[nodiscard]] std::int32_t owner_of(const void* address, std::size_t bytes) const override {
    return own_->owner_of(address, bytes);
  }
  [[nodiscard]] schema::Limits limits() const override { return own_->limits(); }
  void check_health() const override { own_->check_health(); }

 private:
  std::shared_ptr<Device> own_;
  DeviceInfo info_;
  std::shared_ptr<Arena> arena_;
  Workers workers_;
  std::optional<MixedStreams> streams_;
};

}  // namespace

std::unique_ptr<Device> with_workers(std::unique_ptr<Device> device, const Options& options,
                                     const Log& log) {
  return std::make_unique<IsolatingDevice>(std::move(device), options, log);
}

}  // namespace kerndock::backend::worker
