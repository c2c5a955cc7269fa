#include "backend/cpu/cpu_device.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <new>
#include <numeric>
#include <utility>

#include "backend/cpu/cpu_sharing.hpp"
#include "backend/cpu/cpu_texture.hpp"
#include "backend/cpu/share.hpp"
#include "backend/global.hpp"
#include "base/fail.hpp"
#include "base/fork.hpp"
#include "base/object_pool.hpp"
#include "base/system.hpp"
#include "base/worker_pool.hpp"
#include "image/target.hpp"
#include "schema/expression.hpp"

namespace kerndock::backend {
namespace {

[[noreturn]] void lack_code(std::string_view reason) {
  fail(Code::unsupported, "it has no CPU code, because {}", reason);
}

struct CpuFunction final : Function {
  kerndock_cpu_kernel* kernel = nullptr;

  void prepare_for(const schema::Geometry& /*geometry*/) const override {}
  [[nodiscard]] int resident_blocks(int /*threads*/, std::size_t /*shared*/) const override {
    return 1;
  }
};

class CpuModule final : public Module {
 public:
  explicit CpuModule(image::Image image) : image_(std::move(image)) {}

  [[nodiscard]] const image::Image& image() const override { return image_; }

  std::unique_ptr<Function> function(const image::Symbol& symbol, const std::string& name,
                                     bool /*with_parameters*/) override {
    if (!symbol.absent_because.empty()) lack_code(symbol.absent_because);
    if (symbol.cpu_kernel == nullptr || !symbol.parameter_sizes) refuse(symbol);
    auto function = std::make_unique<CpuFunction>();
    function->name = name;
    function->parameter_sizes = *symbol.parameter_sizes;
    function->kernel = symbol.cpu_kernel;
    if (symbol.cpu_outline) {
      function->checks_accesses = true;
      schema::Limits& limits = function->limits;
      limits.static_shared = symbol.cpu_outline->static_shared;
      limits.rules = symbol.cpu_outline->rules;
      if (const auto& largest = limits.rules.largest_block) {
        limits.threads = std::min(limits.threads, image::LaunchRules::product(*largest));
      }
    }
    return function;
  }

  /// Calls on the CPU run one after another.
  [[nodiscard]] bool has_writable_globals() const override { return false; }

  std::unique_ptr<Global> global(const image::Symbol& symbol) override {
    if (!symbol.absent_because.empty()) lack_code(symbol.absent_because);
    if (symbol.cpu_global == nullptr) refuse(symbol);
    std::uint64_t bytes = 0;
    void* address = symbol.cpu_global(&bytes);
    return std::make_unique<GlobalInMemory>(std::span(static_cast<std::byte*>(address), bytes));
  }

 private:
  [[noreturn]] static void refuse(const image::Symbol& symbol) {
    fail(Code::bad_plugin, "the plugin lists {} for the CPU, but gives no address", symbol.name);
  }

  image::Image image_;
};

/// As much shared memory as any block may have, between guards. A GPU has a little before it too,
/// which a stencil may read and then not use.
struct SharedMemory {
  const std::size_t size = page_size() + whole_pages(schema::Limits{}.shared);
  Pages pages{size + 2 * page_size()};
  std::span<std::byte> bytes = pages.open(page_size(), size).subspan(page_size());
};

/// What a device's queues have in common.
struct Cores {
  Cores() = default;
  Cores(const Cores&) = delete;
  Cores& operator=(const Cores&) = delete;
  ~Cores() { stacks().drop_idle(); }

  /// It is mappings that they use up, and those are the whole process's.
  static StackPool& stacks() { return of_this_process<StackPool>(); }

  WorkerPool workers{core_count()};
  ObjectPool<SharedMemory> shared;
  /// For every launch that asks for none, so that a kernel which uses some anyway can't crash the
  /// host.
  SharedMemory unasked;
};

class CpuEvent final : public Event {
 public:
  [[nodiscard]] bool is_reached() const override { return true; }
  void wait() const override {}
  [[nodiscard]] double milliseconds_since(const Event& start) const override {
    return std::chrono::duration<double, std::milli>(time_ -
                                                     static_cast<const CpuEvent&>(start).time_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point time_ = std::chrono::steady_clock::now();
};

void* allocate_aligned(std::size_t bytes) {
  void* memory = host_has_room_for(bytes)
                     ? ::operator new (bytes, std::align_val_t{allocation_alignment}, std::nothrow)
                     : nullptr;
  if (memory == nullptr) refuse_host_memory(bytes);
  return memory;
}

void release_aligned(void* memory) {
  ::operator delete (memory, std::align_val_t{allocation_alignment});
}

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(std::shared_ptr<Cores> cores) : cores_(std::move(cores)) {}

  void watch(Watcher& watcher) { watcher_ = &watcher; }

  void launch(const KernelLaunch& launch) override {
    kerndock_cpu_kernel& kernel = *static_cast<const CpuFunction&>(launch.function).kernel;
    const std::int64_t blocks = launch.geometry.blocks();
    if (watcher_ != nullptr) return launch_watched(kernel, launch, blocks);

    // Several shares for each core, so that blocks of uneven cost still keep them all busy.
    constexpr std::int64_t shares_per_core = 16;
    const auto cores = static_cast<std::int64_t>(cores_->workers.width());
    const std::int64_t per_share = schema::ceil_div(blocks, cores * shares_per_core);
    const auto run_share = [&](std::size_t index) {
      const std::int64_t first = static_cast<std::int64_t>(index) * per_share;
      const bool has_shared = launch.geometry.shared + launch.function.limits.static_shared != 0;
      const auto shared = has_shared ? cores_->shared.borrow() : nullptr;
      Share(launch, (shared ? *shared : cores_->unasked).bytes.data(), Cores::stacks(), nullptr)
          .run_blocks_until_interrupted(kernel, first, std::min(per_share, blocks - first));
    };
    cores_->workers.run(schema::ceil_div(blocks, per_share), std::cref(run_share));
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    std::memmove(target, source, bytes);
  }

  void fill(const Memset& fill) override {
    for (std::size_t row = 0; row < fill.rows; ++row) {
      void* start = static_cast<std::byte*>(fill.target) + row * fill.pitch;
      if (fill.unit == 1) std::memset(start, static_cast<int>(fill.value), fill.width);
      if (fill.unit == 2) std::fill_n(static_cast<std::uint16_t*>(start), fill.width, fill.value);
      if (fill.unit == 4) std::fill_n(static_cast<std::uint32_t*>(start), fill.width, fill.value);
    }
  }

  void enter(const std::function<void()>& action) override { action(); }
  /// The CPU makes none.
  void replay(const DeviceGraph& /*graph*/) override {}

  void* allocate(std::size_t bytes) override { return allocate_aligned(bytes); }
  void release(void* memory) noexcept override { release_aligned(memory); }

  void upload(void* target, const void* source, std::size_t bytes) override {
    copy(target, source, bytes);
  }
  void download(void* target, const void* source, std::size_t bytes) override {
    copy(target, source, bytes);
  }
  void copy_rows(const RowCopy& rows) override { copy_on_host(rows); }
  StagingBuffer staging_buffer() override { return {}; }

  const Event& mark(std::size_t /*index*/) override { return reached_; }
  std::unique_ptr<Event> timed_event() override { return std::make_unique<CpuEvent>(); }
  std::unique_ptr<Event> blocking_event() override { return timed_event(); }
  void wait_for(const Event& event) override { event.wait(); }
  void synchronize() override {}
  bool poll() override { return true; }
  bool is_idle() override { return true; }
  void close() noexcept override {}

 private:
  void launch_watched(kerndock_cpu_kernel& kernel, const KernelLaunch& launch,
                      std::int64_t blocks) {
    const auto shared = cores_->shared.borrow();
    Share share(launch, shared->bytes.data(), Cores::stacks(), watcher_);
    std::deque<std::uint64_t> left(blocks);
    std::iota(left.begin(), left.end(), 0);
    while (!left.empty()) {
      const auto next = left.begin() + static_cast<std::ptrdiff_t>(watcher_->choose(left.size()));
      watcher_->begin_block(*next);
      share.run_blocks(kernel, *next, 1);
      left.erase(next);
    }
  }

  std::shared_ptr<Cores> cores_;
  Watcher* watcher_ = nullptr;
  CpuEvent reached_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    info_.name = cpu_backend.name;
    info_.can = cpu_backend.can;
    info_.sms = static_cast<int>(cores_->workers.width());
    info_.cache_bytes = largest_cache_bytes();
    info_.model = counted(info_.sms, "core");
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Queue> make_queue(int /*priority*/) override {
    return std::make_unique<CpuQueue>(cores_);
  }

  std::unique_ptr<DeviceGraph> make_graph(std::span<const std::vector<std::size_t>> /*after*/,
                                          const EmitStep& /*emit*/) override {
    return nullptr;
  }

  [[nodiscard]] NativeStreams* native_streams() override { return nullptr; }
  [[nodiscard]] std::unique_ptr<Sharing> make_sharing() override { return make_cpu_sharing(); }

  [[nodiscard]] TexturePlan plan_texture(const Texels& source,
                                         std::byte* /*scratch*/) const override {
    return {source};
  }

  std::unique_ptr<Texture> make_texture(const Texels& sampled) override {
    return make_cpu_texture(sampled);
  }

  void make_tensor_map(const Tensor& /*tensor*/, void* /*map*/) const override {
    fail(Code::unsupported,
         "the CPU has no tensor maps: only the driver makes them, and only a GPU can read them");
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    return {allocate_aligned(bytes), release_aligned};
  }

  [[nodiscard]] std::int32_t owner_of(const void* /*address*/,
                                      std::size_t /*bytes*/) const override {
    return info_.gpu;
  }

  [[nodiscard]] MemoryStats memory() const override {
    const HostMemory host = host_memory();
    return {.device_free = host.free, .device_total = host.total};
  }

  void trim() override { Cores::stacks().drop_idle(); }
  [[nodiscard]] schema::Limits limits() const override { return {}; }
  void check_health() const override {}

  std::unique_ptr<Module> load(std::span<const image::Image> images) override {
    const image::Image* image = image::best_for_cpu(images, image::ImageKind::cpu);
    if (image == nullptr) {
      lack_code("it was built from GPU code alone, with no PTX that was translated");
    }
    if (!image->absent_because.empty()) lack_code(image->absent_because);
    return std::make_unique<CpuModule>(*image);
  }

 private:
  std::shared_ptr<Cores> cores_ = std::make_shared<Cores>();
  DeviceInfo info_;
};

}  // namespace

constinit const Backend cpu_backend{
    "cpu",
    {.reaches_host_memory = true},
    false,
    [] { return 1; },
    [](int /*number*/) -> std::unique_ptr<Device> { return std::make_unique<CpuDevice>(); }};

void watch(Queue& queue, Watcher& watcher) { dynamic_cast<CpuQueue&>(queue).watch(watcher); }

}  // namespace kerndock::backend
