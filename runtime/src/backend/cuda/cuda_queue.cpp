#include "backend/cuda/cuda_queue.hpp"

#include <array>
#include <mutex>
#include <utility>

#include "backend/cuda/cuda_module.hpp"
#include "backend/cuda/faults.hpp"
#include "base/fail.hpp"

namespace kerndock::cuda {
namespace {

/// The geometry has been checked against the device's limits, so it fits.
unsigned slot_of(const Call& call, int slot) { return static_cast<unsigned>(call.values[slot]); }

using Attributes = std::array<CUlaunchAttribute, 2>;

/// Returns how many there are.
[[gnu::noinline]] unsigned fill_attributes(const Call& call, Attributes& attributes) {
  attributes = {};
  unsigned count = 0;
  const auto cluster = call.axes(slot::cluster);
  if ((cluster[0] | cluster[1] | cluster[2]) != 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {slot_of(call, slot::cluster),
                                            slot_of(call, slot::cluster + 1),
                                            slot_of(call, slot::cluster + 2)};
  }
  if (call.variant->cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  return count;
}

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(std::shared_ptr<const Gpu> gpu)
      : gpu_(std::move(gpu)), driver_(gpu_->driver), in_flight_(gpu_->info().ordinal) {
    const Entered entered(*gpu_);
    stream_ = gpu_->make(
        "creating a stream",
        [&](CUstream* stream) { return driver_.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING); },
        driver_.cuStreamDestroy);
    marker_ = gpu_->make(
        "creating an event",
        [&](CUevent* event) { return driver_.cuEventCreate(event, CU_EVENT_DISABLE_TIMING); },
        driver_.cuEventDestroy);
  }

  ~CudaQueue() override {
    if (is_idle()) in_flight_.clear();
  }

  // A launch on an explicit stream needs no current context, so this makes one driver call. Even
  // with no attributes, cuLaunchKernelEx is a little quicker than cuLaunchKernel.
  void launch(const Function& function, const Call& call) override {
    const auto& kernel = static_cast<const CudaFunction&>(function);
    kernel.allow_shared(call.values[slot::shared]);
    CUlaunchConfig config{slot_of(call, slot::grid),
                          slot_of(call, slot::grid + 1),
                          slot_of(call, slot::grid + 2),
                          slot_of(call, slot::block),
                          slot_of(call, slot::block + 1),
                          slot_of(call, slot::block + 2),
                          slot_of(call, slot::shared),
                          stream_.get(),
                          nullptr,
                          0};
    if (call.variant->declares_cluster || call.variant->cooperative) [[unlikely]] {
      config.numAttrs = fill_attributes(call, attributes_);
      config.attrs = attributes_.data();
    }
    const CUresult result = driver_.cuLaunchKernelEx(
        &config, kernel.handle(), const_cast<void**>(call.pointers.data()), nullptr);
    if (result != CUDA_SUCCESS) [[unlikely]] {
      refuse_launch(result, kernel, call);
    }
    in_flight_.note(kernel.name());
  }

  void enter(const std::function<void()>& action) override {
    const Entered entered(*gpu_);
    action();
  }

  void* allocate(std::size_t bytes) override {
    const Entered entered(*gpu_);
    CUdeviceptr address = 0;
    const CUresult result =
        driver_.cuMemAllocFromPoolAsync(&address, bytes, gpu_->pool(), stream_.get());
    if (result != CUDA_SUCCESS) refuse_allocation(result, bytes);
    return from_device(address);
  }

  void release(void* memory) noexcept override {
    const Entered entered(*gpu_, std::nothrow);
    driver_.cuMemFreeAsync(to_device(memory), stream_.get());
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuMemcpyHtoDAsync(to_device(target), source, bytes, stream_.get()),
                "copying to the GPU");
    // The driver has taken a copy of ordinary memory by now, but reads pinned memory later.
    if (is_pinned(source)) synchronize();
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuMemcpyDtoHAsync(target, to_device(source), bytes, stream_.get()),
                "copying from the GPU");
  }

  void clear(void* target, std::size_t width, std::size_t pitch, std::size_t rows) override {
    const Entered entered(*gpu_);
    const CUdeviceptr address = to_device(target);
    gpu_->check(rows == 1
                    ? driver_.cuMemsetD8Async(address, 0, width, stream_.get())
                    : driver_.cuMemsetD2D8Async(address, pitch, 0, width, rows, stream_.get()),
                "zeroing a buffer");
  }

  void wait_for(Queue& other) override {
    auto& earlier = static_cast<CudaQueue&>(other);
    const Entered entered(*gpu_);
    const std::lock_guard lock(earlier.marker_mutex_);
    gpu_->check(driver_.cuEventRecord(earlier.marker_.get(), earlier.stream_.get()),
                "recording an event");
    gpu_->check(driver_.cuStreamWaitEvent(stream_.get(), earlier.marker_.get(), 0),
                "ordering two streams");
  }

  void synchronize() override {
    gpu_->check(driver_.cuStreamSynchronize(stream_.get()), "waiting for a stream");
    in_flight_.clear();
  }

  bool is_idle() override { return driver_.cuStreamQuery(stream_.get()) == CUDA_SUCCESS; }

  [[nodiscard]] void* native() const override { return stream_.get(); }

 private:
  [[noreturn, gnu::noinline]] void refuse_launch(CUresult result, const CudaFunction& kernel,
                                                 const Call& call) const {
    const auto block = call.axes(slot::block);
    const std::string grid = spell_axes(call.axes(slot::grid));
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
      const int resident = kernel.resident_blocks(static_cast<int>(block[0] * block[1] * block[2]),
                                                  slot_of(call, slot::shared));
      call.refuse_launch(
          "a cooperative grid of {} blocks must all run at once, but the limit is {}", grid,
          resident * gpu_->info().sms);
    }
    gpu_->refuse(result, text("{}: launching {} blocks of {} threads", call.kernel->full_name, grid,
                              spell_axes(block)));
  }

  [[noreturn]] void refuse_allocation(CUresult result, std::size_t bytes) const {
    std::size_t free = 0;
    std::size_t total = 0;
    if (driver_.cuMemGetInfo(&free, &total) == CUDA_SUCCESS &&
        (result == CUDA_ERROR_OUT_OF_MEMORY || bytes > total)) {
      fail(Code::out_of_memory, "{} has no room for {} bytes: {} of its {} are free",
           gpu_->info().name, bytes, free, total);
    }
    gpu_->refuse(result, text("allocating {} bytes", bytes));
  }

  bool is_pinned(const void* address) const {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;  // Stays 0 for memory that the driver doesn't know.
    void* value = &type;
    gpu_->check(driver_.cuPointerGetAttributes(1, &attribute, &value, to_device(address)),
                "looking up host memory");
    return type != 0;
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  Owned<CUstream> stream_;
  InFlight in_flight_;
  /// Recorded here by whichever thread needs its own queue to wait for this one.
  Owned<CUevent> marker_;
  std::mutex marker_mutex_;
  Attributes attributes_{};
};

}  // namespace

std::unique_ptr<Queue> make_queue(std::shared_ptr<const Gpu> gpu) {
  return std::make_unique<CudaQueue>(std::move(gpu));
}

}  // namespace kerndock::cuda
