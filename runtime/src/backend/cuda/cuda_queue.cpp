#include "backend/cuda/cuda_queue.hpp"

#include <utility>
#include <vector>

#include "backend/cuda/cuda_event.hpp"
#include "backend/cuda/cuda_graph.hpp"
#include "backend/cuda/cuda_launch.hpp"
#include "backend/cuda/cuda_module.hpp"
#include "backend/cuda/cuda_texture.hpp"
#include "backend/cuda/faults.hpp"
#include "base/fail.hpp"
#include "base/serial.hpp"

namespace kerndock::backend::cuda {
namespace {

class CudaQueue final : public Queue, public ArraySink {
 public:
  /// `own` is null, or else holds `stream`.
  CudaQueue(const QueueResources& resources, CUstream stream, Owned<CUstream> own, bool is_visit)
      : gpu_(resources.gpu),
        driver_(gpu_->driver),
        stream_(stream),
        own_(std::move(own)),
        in_flight_(gpu_->info().gpu, progress, is_visit),
        allocator_(resources.allocator),
        staging_(resources.staging) {}

  ~CudaQueue() override {
    if (own_ && is_idle()) progress->note_finished(progress->current());
  }

  [[nodiscard]] CUstream stream() const { return stream_; }

  // On any but a default stream this makes one driver call. Even with no attributes,
  // cuLaunchKernelEx is a little quicker than cuLaunchKernel.
  [[gnu::hot]] void launch(const KernelLaunch& launch) override {
    const auto& kernel = static_cast<const CudaFunction&>(launch.function);
    const schema::Geometry& shape = launch.geometry;
    CUlaunchConfig config{
        shape.grid[0],  shape.grid[1], shape.grid[2], shape.block[0], shape.block[1],
        shape.block[2], shape.shared,  stream_,       nullptr,        0};
    if (shape.has_cluster() || shape.cooperative) [[unlikely]] {
      config.numAttrs = fill_attributes(shape, attributes_);
      config.attrs = attributes_.data();
    }
    const Current current(*gpu_, stream_);
    const CUresult result = driver_.cuLaunchKernelEx(&config, kernel.handle(),
                                                     const_cast<void**>(launch.slots), nullptr);
    if (result != CUDA_SUCCESS) [[unlikely]] {
      refuse_launch(result, launch);
    }
    in_flight_.note(kernel.id());
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuMemcpyAsync(to_device(target), to_device(source), bytes, stream_),
                "copying");
  }

  void copy_to_array(const CUDA_MEMCPY3D& copy) override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuMemcpy3DAsync(&copy, stream_), "copying to a texture");
  }

  void fill(const Memset& fill) override {
    const Entered entered(*gpu_);
    const CUdeviceptr to = to_device(fill.target);
    CUresult result = CUDA_SUCCESS;
    if (fill.rows != 1) {
      result =
          driver_.cuMemsetD2D8Async(to, fill.pitch, fill.value, fill.width, fill.rows, stream_);
    } else if (fill.unit == 1) {
      result = driver_.cuMemsetD8Async(to, fill.value, fill.width, stream_);
    } else if (fill.unit == 2) {
      result = driver_.cuMemsetD16Async(to, fill.value, fill.width, stream_);
    } else {
      result = driver_.cuMemsetD32Async(to, fill.value, fill.width, stream_);
    }
    gpu_->check(result, "filling a buffer");
  }

  void enter(const std::function<void()>& action) override {
    const Entered entered(*gpu_);
    action();
  }

  void replay(const DeviceGraph& graph) override {
    const Entered entered(*gpu_);
    for (const KernelId kernel : launch_graph(graph, stream_)) in_flight_.note(kernel);
  }

  void* allocate(std::size_t bytes) override {
    const Entered entered(*gpu_);
    if (bytes > gpu_->total_memory()) gpu_->check_allocation(CUDA_ERROR_OUT_OF_MEMORY, bytes);
    CUdeviceptr address = 0;
    gpu_->check_allocation(allocator_->allocate(address, bytes, {stream_, serial_}), bytes);
    return from_device(address);
  }

  void release(void* memory) noexcept override {
    const Entered entered(*gpu_, std::nothrow);
    allocator_->release(to_device(memory), {stream_, serial_});
  }

  void upload(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    const bool is_pinned = gpu_->look_up(source).is_known;
    if (!is_pinned && is_worth_staging(bytes) &&
        staging_->upload(static_cast<std::byte*>(target), static_cast<const std::byte*>(source),
                         bytes, stream_)) {
      return;
    }
    gpu_->check(driver_.cuMemcpyHtoDAsync(to_device(target), source, bytes, stream_),
                "copying to the GPU");
    // The driver has taken a copy of ordinary memory by now, but reads pinned memory later.
    if (is_pinned) synchronize();
  }

  void download(void* target, const void* source, std::size_t bytes) override {
    const Entered entered(*gpu_);
    if (is_worth_staging(bytes) && !gpu_->look_up(target).is_known &&
        staging_->download(static_cast<std::byte*>(target), static_cast<const std::byte*>(source),
                           bytes, stream_)) {
      return;
    }
    gpu_->check(driver_.cuMemcpyDtoHAsync(target, to_device(source), bytes, stream_),
                "copying from the GPU");
  }

  void copy_rows(const RowCopy& rows) override {
    if (rows.rows == 1 || rows.pitch < rows.width || rows.pitch > INT32_MAX) {
      for (std::size_t row = 0; row < rows.rows; ++row) {
        copy(from_device(to_device(rows.target) + row * rows.pitch),
             from_device(to_device(rows.source) + row * rows.pitch), rows.width);
      }
      return;
    }
    CUDA_MEMCPY3D plane{};
    plane.srcMemoryType = plane.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    plane.srcDevice = to_device(rows.source);
    plane.dstDevice = to_device(rows.target);
    plane.srcPitch = plane.dstPitch = rows.pitch;
    plane.WidthInBytes = rows.width;
    plane.Height = plane.srcHeight = plane.dstHeight = rows.rows;
    plane.Depth = 1;
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuMemcpy3DAsync(&plane, stream_), "copying");
  }

  // Pinning takes as long as dozens of calls, so a stream that makes just one is better off
  // without.
  StagingBuffer staging_buffer() override {
    if (!std::exchange(wanted_staging_buffer_, true)) return {};
    if (!staging_buffer_) {
      const Entered entered(*gpu_);
      staging_buffer_ = staging_->borrow_buffer();
    }
    if (!staging_buffer_) return {};
    return {static_cast<std::byte*>(staging_buffer_->host.get()), staging_buffer_->device.get()};
  }

  const Event& mark(std::size_t index) override {
    if (index == marks_.size()) {
      marks_.reserve(mark_count);
      marks_.emplace_back(gpu_, CU_EVENT_DISABLE_TIMING);
    }
    record(marks_[index]);
    return marks_[index];
  }

  std::unique_ptr<Event> timed_event() override { return new_event(CU_EVENT_DEFAULT); }
  std::unique_ptr<Event> blocking_event() override {
    return new_event(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
  }

  // A captured wait would leave someone else's graph pointing at our event, so the host waits.
  void wait_for(const Event& event) override {
    const auto* own = dynamic_cast<const CudaEvent*>(&event);
    if (own == nullptr || gpu_->is_captured(stream_)) return event.wait();
    const Current current(*gpu_, stream_);
    gpu_->check(driver_.cuStreamWaitEvent(stream_, own->handle(), 0), "ordering two streams");
  }

  void synchronize() override {
    const Entered entered(*gpu_);
    gpu_->check(driver_.cuStreamSynchronize(stream_), "waiting for a stream");
  }

  bool poll() override {
    const Entered entered(*gpu_);
    const CUresult result = driver_.cuStreamQuery(stream_);
    if (result != CUDA_ERROR_NOT_READY) gpu_->check(result, "waiting for a stream");
    return result == CUDA_SUCCESS;
  }

  bool is_idle() override {
    const Entered entered(*gpu_, std::nothrow);
    return !gpu_->is_captured(stream_) && driver_.cuStreamQuery(stream_) == CUDA_SUCCESS;
  }

  void close() noexcept override { staging_buffer_.reset(); }

 private:
  /// Staging uses other threads, for each of which the per-thread stream is another.
  [[nodiscard]] bool is_worth_staging(std::size_t bytes) const {
    return bytes >= Staging::least_bytes && stream_ != CU_STREAM_PER_THREAD;
  }

  std::unique_ptr<Event> new_event(unsigned flags) {
    auto event = std::make_unique<CudaEvent>(gpu_, flags);
    record(*event);
    return event;
  }

  void record(const CudaEvent& event) {
    const Current current(*gpu_, stream_);
    gpu_->check(driver_.cuEventRecord(event.handle(), stream_), "recording an event");
  }

  [[noreturn, gnu::noinline]] void refuse_launch(CUresult result,
                                                 const KernelLaunch& launch) const {
    gpu_->refuse(result, text("{}: launching {} blocks of {} threads", launch.function.name,
                              schema::spell_axes(launch.geometry.grid),
                              schema::spell_axes(launch.geometry.block)));
  }

  std::shared_ptr<const Gpu> gpu_;
  const Driver& driver_;
  CUstream stream_;
  Owned<CUstream> own_;
  std::vector<CudaEvent> marks_;  ///< It never moves them.
  InFlight in_flight_;
  Attributes attributes_{};
  const std::uint64_t serial_ = next_serial();
  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<Staging> staging_;
  std::shared_ptr<Staging::BufferMemory> staging_buffer_;
  bool wanted_staging_buffer_ = false;
};

}  // namespace

std::unique_ptr<Queue> make_queue(const QueueResources& resources, int priority) {
  const Entered entered(*resources.gpu);
  const Driver& driver = resources.gpu->driver;
  Owned<CUstream> own = resources.gpu->make(
      "creating a stream",
      [&](CUstream* made) {
        return driver.cuStreamCreateWithPriority(made, CU_STREAM_NON_BLOCKING, -priority);
      },
      driver.cuStreamDestroy);
  CUstream stream = own.get();
  return std::make_unique<CudaQueue>(resources, stream, std::move(own), false);
}

std::unique_ptr<Queue> adopt_queue(const QueueResources& resources, CUstream stream,
                                   bool is_visit) {
  return std::make_unique<CudaQueue>(resources, stream, nullptr, is_visit);
}

CUstream stream_of(const Queue& queue) { return static_cast<const CudaQueue&>(queue).stream(); }

}  // namespace kerndock::backend::cuda
