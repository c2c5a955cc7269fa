#include "backend/cpu/cpu_device.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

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

/// One worker's part of a launch, with room for what the kernel says if it fails.
struct Share : kerndock_cpu_launch {
  mutable std::string failure;

  explicit Share(const Call& call) : kerndock_cpu_launch{} {
    size = sizeof(kerndock_cpu_launch);
    std::copy_n(call.axes(slot::grid).begin(), 3, std::begin(grid));
    std::copy_n(call.axes(slot::block).begin(), 3, std::begin(block));
    shared_bytes = static_cast<std::uint32_t>(call.values[slot::shared]);
    arguments = call.pointers.data();
    fail = [](const kerndock_cpu_launch* launch, const char* message) {
      static_cast<const Share*>(launch)->failure = message;
    };
  }
};

class CpuQueue final : public Queue {
 public:
  explicit CpuQueue(std::shared_ptr<WorkerPool> workers) : workers_(std::move(workers)) {}

  void launch(const Function& function, const Call& call) override {
    // Several shares for each core, so that blocks of uneven cost still keep them all busy.
    constexpr std::int64_t shares_per_core = 8;
    const auto grid = call.axes(slot::grid);
    const std::int64_t blocks = grid[0] * grid[1] * grid[2];
    const auto cores = static_cast<std::int64_t>(workers_->width());
    const std::int64_t per_share = ceil_div(blocks, cores * shares_per_core);

    const auto run_share = [&](std::size_t index) {
      const std::int64_t first = static_cast<std::int64_t>(index) * per_share;
      const std::int64_t count = std::min(per_share, blocks - first);
      const Share share(call);
      if (static_cast<const CpuFunction&>(function).kernel(&share, first, count) != 0) {
        fail(Code::kernel_failed, "{}: {}", call.kernel->full_name,
             share.failure.empty() ? "it failed, and gave no reason" : share.failure);
      }
    };
    workers_->run(ceil_div(blocks, per_share), std::cref(run_share));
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
  std::shared_ptr<WorkerPool> workers_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice() : workers_(std::make_shared<WorkerPool>(core_count())) {
    info_.name = "cpu";
    info_.sms = static_cast<int>(workers_->width());
    info_.model = counted(info_.sms, "core");
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Queue> make_queue() override { return std::make_unique<CpuQueue>(workers_); }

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
  std::shared_ptr<WorkerPool> workers_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace kerndock
