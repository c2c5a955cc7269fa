#include "backend/cpu/cpu_device.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <new>
#include <numeric>
#include <utility>

#include "backend/cpu/share.hpp"
#include "base/fail.hpp"
#include "base/system.hpp"
#include "base/worker_pool.hpp"
#include "schema/compiled.hpp"

namespace kerndock {
namespace {

struct CpuFunction final : Function {
  kerndock_cpu_kernel* kernel = nullptr;

  [[nodiscard]] int resident_blocks(int /*threads*/, std::size_t /*shared*/) const override {
    return 1;
  }
};

class CpuModule final : public Module {
 public:
  explicit CpuModule(Image image) : image_(std::move(image)) {}

  [[nodiscard]] const Image& image() const override { return image_; }

  std::unique_ptr<Function> function(const Symbol& symbol, const Signature* signature,
                                     const std::string& /*name*/) override {
    if (symbol.cpu_kernel == nullptr || !symbol.parameter_sizes) refuse(symbol);
    if (signature != nullptr) check_parameter_sizes(*signature, *symbol.parameter_sizes);
    auto function = std::make_unique<CpuFunction>();
    function->kernel = symbol.cpu_kernel;
    return function;
  }

  std::span<std::byte> global(const Symbol& symbol) override {
    if (symbol.cpu_global == nullptr) refuse(symbol);
    std::uint64_t bytes = 0;
    void* address = symbol.cpu_global(&bytes);
    return {static_cast<std::byte*>(address), bytes};
  }

 private:
  [[noreturn]] static void refuse(const Symbol& symbol) {
    fail(Code::bad_plugin, "the plugin lists {} for the CPU, but gives no address", symbol.name);
  }

  Image image_;
};

/// What a device's queues have in common.
class Cores {
 public:
  WorkerPool workers{core_count()};
  StackPool stacks;

  /// Runs `action` with as much dynamic shared memory as any block may have, and a guard after it.
  template <class Action>
  void with_shared_memory(const Action& action) {
    std::unique_lock lock(mutex_);
    Pages memory = idle_.empty() ? make_shared_memory() : std::move(idle_.back());
    if (!idle_.empty()) idle_.pop_back();
    lock.unlock();
    action(memory.range().data());
    lock.lock();
    idle_.push_back(std::move(memory));
  }

 private:
  static Pages make_shared_memory() {
    const std::size_t bytes = whole_pages(Limits{}.shared);
    Pages memory(bytes + page_size());
    memory.open(0, bytes);
    return memory;
  }

  std::mutex mutex_;
  std::vector<Pages> idle_;
};

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(std::shared_ptr<Cores> cores) : cores_(std::move(cores)) {}

  void watch(Watcher& watcher) { watcher_ = &watcher; }

  void launch(const Function& function, const Call& call) override {
    kerndock_cpu_kernel& kernel = *static_cast<const CpuFunction&>(function).kernel;
    const auto grid = call.axes(slot::grid);
    const std::int64_t blocks = grid[0] * grid[1] * grid[2];
    if (watcher_ != nullptr) return launch_watched(kernel, call, blocks);

    // Several shares for each core, so that blocks of uneven cost still keep them all busy.
    constexpr std::int64_t shares_per_core = 16;
    const auto cores = static_cast<std::int64_t>(cores_->workers.width());
    const std::int64_t per_share = ceil_div(blocks, cores * shares_per_core);
    const auto run_share = [&](std::size_t index) {
      const std::int64_t first = static_cast<std::int64_t>(index) * per_share;
      cores_->with_shared_memory([&](void* shared) {
        Share(call, shared, cores_->stacks, nullptr)
            .run_blocks(kernel, first, std::min(per_share, blocks - first));
      });
    };
    cores_->workers.run(ceil_div(blocks, per_share), std::cref(run_share));
  }

  void enter(const std::function<void()>& action) override { action(); }

  void* allocate(std::size_t bytes) override {
    void* memory = ::operator new (bytes, std::align_val_t{allocation_alignment}, std::nothrow);
    if (memory == nullptr) fail(Code::out_of_memory, "cpu has no room for {} bytes", bytes);
    return memory;
  }

  void release(void* memory) noexcept override {
    ::operator delete (memory, std::align_val_t{allocation_alignment});
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    std::memmove(target, source, bytes);
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    std::memmove(target, source, bytes);
  }

  void clear(void* target, std::size_t width, std::size_t pitch, std::size_t rows) override {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memset(static_cast<std::byte*>(target) + row * pitch, 0, width);
    }
  }

  void wait_for(Queue& /*other*/) override {}
  void synchronize() override {}
  bool is_idle() override { return true; }
  [[nodiscard]] void* native() const override { return nullptr; }

 private:
  void launch_watched(kerndock_cpu_kernel& kernel, const Call& call, std::int64_t blocks) {
    Share share(call, nullptr, cores_->stacks, watcher_);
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
};

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    info_.name = "cpu";
    info_.sms = static_cast<int>(cores_->workers.width());
    info_.model = counted(info_.sms, "core");
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Queue> make_queue() override { return std::make_unique<CpuQueue>(cores_); }

  std::unique_ptr<Module> load(std::span<const Image> images) override {
    std::string reason = "it was built from GPU code alone";
    for (const Image& image : images) {
      if (image.kind != ImageKind::cpu) continue;
      if (image.absent_because.empty()) return std::make_unique<CpuModule>(image);
      reason = image.absent_because;
    }
    fail(Code::unsupported, "it has no CPU code, because {}", reason);
  }

 private:
  std::shared_ptr<Cores> cores_ = std::make_shared<Cores>();
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

void watch(Queue& queue, Watcher& watcher) { dynamic_cast<CpuQueue&>(queue).watch(watcher); }

}  // namespace kerndock
