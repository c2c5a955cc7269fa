#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>

#include "backend/cuda/driver.hpp"
#include "backend/device.hpp"

namespace kerndock::backend::cuda {

/// Destroys a driver handle. A failure then means that the driver has gone, or that the GPU has
/// faulted, and there is nothing left to do about either.
template <class Handle>
struct Destroy {
  /// Its place in the `Driver`, which a fork overwrites.
  CUresult (*const* function)(Handle) = nullptr;

  void operator()(Handle handle) const { (*function)(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle>>;

/// A GPU's primary context and a memory pool on it. Queues and modules share and keep it.
class Gpu {
 public:
  explicit Gpu(int ordinal);

  const Driver& driver;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  /// The device's. A function lowers some of them.
  [[nodiscard]] const schema::Limits& limits() const { return limits_; }
  [[nodiscard]] std::size_t total_memory() const { return total_memory_; }
  [[nodiscard]] CUcontext context() const { return context_.get(); }
  [[nodiscard]] CUmemoryPool pool() const { return pool_.get(); }

  /// Throws unless `result` is success. `action` is what was being done: `creating a stream`.
  void check(CUresult result, std::string_view action) const {
    if (result != CUDA_SUCCESS) [[unlikely]] {
      refuse(result, action);
    }
  }
  [[noreturn]] void refuse(CUresult result, std::string_view action) const;

  /// Makes a handle with `create`, which stores it through its argument, and takes charge of it.
  template <class Handle, class Create>
  Owned<Handle> make(std::string_view action, const Create& create,
                     CUresult (*const& destroy)(Handle)) const {
    Handle handle = nullptr;
    check(create(&handle), action);
    return Owned<Handle>(handle, {&destroy});
  }

  // These three need the context to be current.
  [[nodiscard]] Owned<CUevent> make_event(unsigned flags) const;
  [[nodiscard]] Owned<void*> pin(std::size_t bytes) const;
  struct Pointer {
    bool is_known;  ///< To the driver. If not, it is ordinary host memory, or none.
    bool is_host;
    int ordinal;
    std::size_t bytes_left;  ///< In its allocation.
  };
  [[nodiscard]] Pointer look_up(const void* address) const;

 private:
  struct Release {
    const Driver* driver;
    CUdevice device;

    void operator()(CUcontext /*context*/) const { driver->cuDevicePrimaryCtxRelease(device); }
  };

  [[nodiscard]] int attribute(CUdevice_attribute attribute) const;
  void read_properties();
  void create_pool();

  DeviceInfo info_;
  schema::Limits limits_;
  std::size_t total_memory_ = 0;
  CUdevice device_ = 0;
  std::unique_ptr<CUctx_st, Release> context_;
  Owned<CUmemoryPool> pool_;
};

/// Makes a GPU's context current on this thread, and puts back the one that was. Meanwhile it also
/// keeps the thread's calls from spoiling a capture that another library has under way.
class Entered {
 public:
  explicit Entered(const Gpu& gpu) : Entered(gpu, std::nothrow) {
    gpu.check(result_, "making the context current");
  }
  /// For destructors, which go on whether it worked or not.
  Entered(const Gpu& gpu, std::nothrow_t /*quiet*/)
      : driver_(gpu.driver), result_(driver_.cuCtxPushCurrent(gpu.context())) {
    driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;

  ~Entered() {
    driver_.cuThreadExchangeStreamCaptureMode(&capture_mode_);
    CUcontext ours = nullptr;
    if (result_ == CUDA_SUCCESS) driver_.cuCtxPopCurrent(&ours);
  }

 private:
  const Driver& driver_;
  CUresult result_;
  CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

inline CUdeviceptr to_device(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

inline std::byte* from_device(CUdeviceptr address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace kerndock::backend::cuda
