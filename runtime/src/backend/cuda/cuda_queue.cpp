#include "backend/cuda/cuda_queue.hpp"

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "backend/cuda/cuda_event.hpp"
#include "backend/cuda/cuda_graph.hpp"
#include "backend/cuda/cuda_launch.hpp"
#include "backend/cuda/cuda_module.hpp"
#include "backend/cuda/faults.hpp"
#include "base/fail.hpp"

namespace kerndock::backend::cuda {
namespace {

bool is_legacy(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

void check_is_of(const Gpu& gpu, CUstream stream) {
  const Entered entered(gpu);
  CUcontext context = nullptr;
  gpu.check(gpu.driver.cuStreamGetCtx(stream, &context), "adopting a stream");
  if (context != gpu.context()) {
    fail(Code::bad_argument, "the stream to adopt is not of {}'s primary context", gpu.info().name);
  }
}

/// For a stream that other threads may have to wait for.
void check_is_shared(CUstream stream) {
  if (stream != CU_STREAM_PER_THREAD) return;
  fail(Code::bad_argument,
       "the per-thread default stream can't be adopted, since it is another stream on each "
       "thread; create one instead");
}

class CudaQueue : public Queue {
 public:
  CudaQueue(std::shared_ptr<const Gpu> gpu, std::shared_ptr<Staging> staging, int priority)
      : gpu_(std::move(gpu)),
        driver_(gpu_->driver),
        in_flight_(gpu_->info().ordinal),
        staging_(std::move(staging)) {
    const Entered entered(*gpu_);
    own_ = gpu_->make(
        "creating a stream",
        [&](CUstream* stream) {
          return driver_.cuStreamCreateWithPriority(stream, CU_STREAM_NON_BLOCKING, -priority);
        },
        driver_.cuStreamDestroy);
    stream_ = own_.get();
    marker_ = gpu_->make_event(CU_EVENT_DISABLE_TIMING);
  }

  ~CudaQueue() override {
    if (CudaQueue::is_idle()) in_flight_.clear();
  }

  // A launch on an explicit stream needs no current context, so this makes one driver call. Even
  // with no attributes, cuLaunchKernelEx is a little quicker than cuLaunchKernel.
  void launch(const Function& function, const bind::Call& call) override {
    const auto& kernel = static_cast<const CudaFunction&>(function);
    kernel.allow_shared(call.values[schema::slot::shared]);
    CUlaunchConfig config{slot_of(call, schema::slot::grid),
                          slot_of(call, schema::slot::grid + 1),
                          slot_of(call, schema::slot::grid + 2),
                          slot_of(call, schema::slot::block),
                          slot_of(call, schema::slot::block + 1),
                          slot_of(call, schema::slot::block + 2),
                          slot_of(call, schema::slot::shared),
                          stream(),
                          nullptr,
                          0};
    if (call.variant->declares_cluster || call.variant->cooperative) [[unlikely]] {
      kernel.check_cooperative(call);
      config.numAttrs = fill_attributes(call, attributes_);
      config.attrs = attributes_.data();
    }
    const CUresult result =
        driver_.cuLaunchKernelEx(&config, kernel.handle(), parameters_of(call), nullptr);
    if (result != CUDA_SUCCESS) [[unlikely]] {
      refuse_launch(result, call);
    }
    in_flight_.note(kernel.name());
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuMemcpyAsync(to_device(target), to_device(source), bytes, stream()),
                "copying");
  }

  void fill(const Fill& fill) override {
    const Entered entered(*gpu_);
    const CUdeviceptr to = to_device(fill.target);
    CUresult result = CUDA_SUCCESS;
    if (fill.rows != 1) {
      result =
          driver_.cuMemsetD2D8Async(to, fill.pitch, fill.value, fill.width, fill.rows, stream());
    } else if (fill.unit == 1) {
      result = driver_.cuMemsetD8Async(to, fill.value, fill.width, stream());
    } else if (fill.unit == 2) {
      result = driver_.cuMemsetD16Async(to, fill.value, fill.width, stream());
    } else {
      result = driver_.cuMemsetD32Async(to, fill.value, fill.width, stream());
    }
    gpu_->check(result, "filling a buffer");
  }

  void enter(const std::function<void()>& action) override {
    const Entered entered(*gpu_);
    action();
  }

  void replay(const DeviceGraph& graph) override {
    const Entered entered(*gpu_);
    for (const char* name : launch_graph(graph, stream())) in_flight_.note(name);
  }

  void* allocate(std::size_t bytes) override {
    const Entered entered(*gpu_);
    if (bytes > gpu_->total_memory()) refuse_allocation(CUDA_ERROR_OUT_OF_MEMORY, bytes);
    CUdeviceptr address = 0;
    const CUresult result =
        driver_.cuMemAllocFromPoolAsync(&address, bytes, gpu_->pool(), stream());
    if (result != CUDA_SUCCESS) refuse_allocation(result, bytes);
    return from_device(address);
  }

  void release(void* memory) noexcept override {
    const Entered entered(*gpu_, std::nothrow);
    const std::lock_guard lock(marker_mutex_);
    driver_.cuMemFreeAsync(to_device(memory), stream());
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    const bool is_pinned = gpu_->look_up(source).is_known;
    if (!is_pinned && bytes >= Staging::least_bytes) {
      return staging_->upload(static_cast<std::byte*>(target),
                              static_cast<const std::byte*>(source), bytes, stream());
    }
    gpu_->check(driver_.cuMemcpyHtoDAsync(to_device(target), source, bytes, stream()),
                "copying to the GPU");
    // The driver has taken a copy of ordinary memory by now, but reads pinned memory later.
    if (is_pinned) synchronize();
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    if (bytes >= Staging::least_bytes && !gpu_->look_up(target).is_known) {
      return staging_->download(static_cast<std::byte*>(target),
                                static_cast<const std::byte*>(source), bytes, stream());
    }
    gpu_->check(driver_.cuMemcpyDtoHAsync(target, to_device(source), bytes, stream()),
                "copying from the GPU");
  }

  // Pinning takes as long as dozens of calls, so a stream that makes just one is better off
  // without.
  Mailbox mailbox() override {
    if (!std::exchange(wanted_mailbox_, true)) return {};
    if (!mailbox_) {
      const Entered entered(*gpu_);
      mailbox_ = staging_->borrow_mailbox();
    }
    return {static_cast<std::byte*>(mailbox_->host.get()), mailbox_->device.get()};
  }

  void wait_for(Queue& other) override {
    auto& earlier = static_cast<CudaQueue&>(other);
    const Entered entered(*gpu_);
    const std::scoped_lock lock(earlier.marker_mutex_, marker_mutex_);
    if (earlier.stream() == stream()) return;
    // Waiting for it would pull this stream into its capture.
    if (earlier.captured()) {
      fail(Code::not_recordable,
           "another library is capturing a stream that has used it, so no other can wait for that");
    }
    gpu_->check(driver_.cuEventRecord(earlier.marker_.get(), earlier.stream()),
                "recording an event");
    wait_on(stream(), earlier.marker_.get());
  }

  void wait_for(const Marker& marker) override {
    const Entered entered(*gpu_);
    wait_on(stream(), static_cast<const CudaMarker&>(marker).event());
  }

  std::unique_ptr<Marker> mark() override {
    const Entered entered(*gpu_);
    auto marker = std::make_unique<CudaMarker>(gpu_);
    gpu_->check(driver_.cuEventRecord(marker->event(), stream()), "recording an event");
    return marker;
  }

  void synchronize() override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuStreamSynchronize(stream()), "waiting for a stream");
    in_flight_.clear();
  }

  bool is_idle() override {
    const Entered entered(*gpu_, std::nothrow);
    const std::lock_guard lock(marker_mutex_);
    return !captured() && driver_.cuStreamQuery(stream()) == CUDA_SUCCESS;
  }

  void follow(void* native) override { order(static_cast<CUstream>(native), stream()); }
  void lead(void* native) override { order(stream(), static_cast<CUstream>(native)); }

  void visit(void* native, bool in_order) override {
    auto* const theirs = static_cast<CUstream>(native);
    if (theirs != visited_) check_is_of(*gpu_, theirs);
    visited_ = theirs;
    if (!in_order) return move_to(theirs);

    check_is_shared(theirs);
    const Entered entered(*gpu_);
    const std::lock_guard lock(marker_mutex_);
    gpu_->check(driver_.cuEventRecord(marker_.get(), own_.get()), "recording an event");
    wait_on(theirs, marker_.get());
    move_to(theirs);
  }

  void leave(bool in_order) noexcept override { in_order ? move_back() : move_to(own_.get()); }

  bool is_captured() override {
    const std::lock_guard lock(marker_mutex_);
    return captured();
  }

  void close() noexcept override { mailbox_.reset(); }

  [[nodiscard]] void* native() const override { return stream(); }

 protected:
  [[nodiscard]] const Gpu& gpu() const { return *gpu_; }
  [[nodiscard]] CUstream stream() const { return stream_.load(std::memory_order_relaxed); }
  void move_to(CUstream other) { stream_.store(other, std::memory_order_release); }

  /// Goes back to the queue's own stream, behind the work that is on the other. The handle of a
  /// destroyed stream is soon another's, so this can't be left until somebody needs to wait.
  void move_back() noexcept {
    const Entered entered(*gpu_, std::nothrow);
    const std::lock_guard lock(marker_mutex_);
    if (!captured() && driver_.cuEventRecord(marker_.get(), stream()) == CUDA_SUCCESS) {
      driver_.cuStreamWaitEvent(own_.get(), marker_.get(), 0);
    }
    stream_ = own_.get();
  }

 private:
  [[nodiscard]] bool captured() const { return captured(stream()); }
  [[nodiscard]] bool captured(CUstream some) const {
    if (is_legacy(some)) return false;  // It can't be.
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    driver_.cuStreamIsCapturing(some, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  // A captured wait would leave someone else's graph pointing at our event, so the host waits.
  void wait_on(CUstream later, CUevent event) const {
    gpu_->check(captured(later) ? driver_.cuEventSynchronize(event)
                                : driver_.cuStreamWaitEvent(later, event, 0),
                "ordering two streams");
  }

  void order(CUstream earlier, CUstream later) {
    const Entered entered(*gpu_);
    const std::lock_guard lock(marker_mutex_);
    if (captured(earlier) || captured(later)) {
      fail(Code::not_recordable,
           "another library is capturing its stream, so no other can be ordered with that one");
    }
    gpu_->check(driver_.cuEventRecord(marker_.get(), earlier), "recording an event");
    wait_on(later, marker_.get());
  }

  [[noreturn, gnu::noinline]] void refuse_launch(CUresult result, const bind::Call& call) const {
    gpu_->refuse(result, text("{}: launching {} blocks of {} threads", call.kernel->full_name,
                              schema::spell_axes(call.axes(schema::slot::grid)),
                              schema::spell_axes(call.axes(schema::slot::block))));
  }

  [[noreturn]] void refuse_allocation(CUresult result, std::size_t bytes) const {
    std::size_t free = 0;
    std::size_t total = 0;
    if (result == CUDA_ERROR_OUT_OF_MEMORY && driver_.cuMemGetInfo(&free, &total) == CUDA_SUCCESS) {
      fail(Code::out_of_memory, "{} has no room for {} bytes: {} of its {} are free",
           gpu_->info().name, bytes, free, total);
    }
    gpu_->refuse(result, text("allocating {} bytes", bytes));
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  std::atomic<CUstream> stream_{nullptr};
  InFlight in_flight_;
  Owned<CUstream> own_;
  CUstream visited_ = nullptr;  ///< The last that was found to be of this GPU.
  /// Recorded here by whichever thread needs its own queue to wait for this one. The mutex also
  /// keeps other threads off an adopted stream while it is being let go.
  Owned<CUevent> marker_;
  std::mutex marker_mutex_;
  Attributes attributes_{};
  std::shared_ptr<Staging> staging_;
  ObjectPool<Staging::MailboxMemory>::Loan mailbox_;
  bool wanted_mailbox_ = false;
};

class AdoptedQueue final : public CudaQueue {
 public:
  AdoptedQueue(std::shared_ptr<const Gpu> gpu, std::shared_ptr<Staging> staging, CUstream theirs)
      : CudaQueue(std::move(gpu), std::move(staging), 0) {
    move_to(theirs);
  }

  void launch(const Function& function, const bind::Call& call) override {
    // A default stream is whichever context's is current.
    std::optional<Entered> entered;
    if (is_legacy(stream()) || stream() == CU_STREAM_PER_THREAD) entered.emplace(gpu());
    CudaQueue::launch(function, call);
  }

  void close() noexcept override {
    CudaQueue::close();
    move_back();
  }
};

}  // namespace

std::unique_ptr<Queue> make_queue(std::shared_ptr<const Gpu> gpu, std::shared_ptr<Staging> staging,
                                  int priority) {
  return std::make_unique<CudaQueue>(std::move(gpu), std::move(staging), priority);
}

std::unique_ptr<Queue> adopt_queue(std::shared_ptr<const Gpu> gpu, std::shared_ptr<Staging> staging,
                                   CUstream stream) {
  check_is_shared(stream);
  check_is_of(*gpu, stream);
  return std::make_unique<AdoptedQueue>(std::move(gpu), std::move(staging), stream);
}

}  // namespace kerndock::backend::cuda
