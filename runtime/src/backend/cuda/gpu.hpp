#pragma once

// One GPU as the rest of this folder uses it: its context, its errors and its handles.

#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>

#include "backend/cuda/driver.hpp"
#include "backend/device.hpp"

namespace kerndock::backend::cuda {

/// Destroys a driver handle, which may be at any time: a garbage collector may do it in the midst
/// of someone's capture. A failure means that the driver has gone, or that the GPU has faulted, and
/// there is nothing left to do about either.
template <class Handle>
struct Destroy {
  const Driver* driver = nullptr;
  /// Its place in the `Driver`, which a fork overwrites.
  CUresult (*const* function)(Handle) = nullptr;

  void operator()(Handle handle) const {
    const Relaxed relaxed(*driver);
    (*function)(handle);
  }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle>>;

/// A GPU's primary context. Queues and modules share and keep it.
class Gpu {
 public:
  /// `info` has its name, its number and its capabilities.
  explicit Gpu(DeviceInfo info);

  const Driver& driver;

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  /// The device's. A function lowers some of them.
  [[nodiscard]] const schema::Limits& limits() const { return limits_; }
  [[nodiscard]] std::size_t total_memory() const { return total_memory_; }
  [[nodiscard]] bool can_cooperate() const { return can_cooperate_; }
  [[nodiscard]] CUcontext context() const { return context_.get(); }
  [[nodiscard]] int attribute(CUdevice_attribute attribute) const;

  /// Throws unless `result` is success. `action` is what was being done: `creating a stream`.
  void check(CUresult result, std::string_view action) const {
    if (result != CUDA_SUCCESS) [[unlikely]] {
      refuse(result, action);
    }
  }
  [[noreturn]] void refuse(CUresult result, std::string_view action) const;
  /// As `check`, with the sizes if there was no room. The context is current.
  void check_allocation(CUresult result, std::size_t bytes) const;

  /// Makes a handle with `create`, which stores it through its argument, and takes charge of it.
  template <class Handle, class Create>
  Owned<Handle> make(std::string_view action, const Create& create,
                     CUresult (*const& destroy)(Handle)) const {
    Handle handle = nullptr;
    check(create(&handle), action);
    return Owned<Handle>(handle, {&driver, &destroy});
  }

  /// Whether it runs nothing, since another library is capturing it, or one that it waits for.
  [[nodiscard]] bool is_captured(CUstream stream) const noexcept;

  // These need the context to be current.
  [[nodiscard]] bool is_reached(CUevent event) const;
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

    void operator()(CUcontext /*context*/) const {
      const Relaxed relaxed(*driver);
      driver->cuDevicePrimaryCtxRelease(device);
    }
  };

  void read_properties();
  void check_not_taken(CUresult result) const;

  DeviceInfo info_;
  schema::Limits limits_;
  std::size_t total_memory_ = 0;
  bool can_cooperate_ = false;
  CUdevice device_ = 0;
  std::unique_ptr<CUctx_st, Release> context_;
};

/// Whether it stands for a stream of whichever context is current.
inline bool is_default(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/// Makes a GPU's context current on this thread, and puts back the one that was.
class Current {
 public:
  explicit Current(const Gpu& gpu) : Current(gpu, nullptr) {}
  /// For work on `stream`. Only a default stream needs a context, so for others it does nothing.
  Current(const Gpu& gpu, CUstream stream) : Current(gpu, stream, std::nothrow) {
    gpu.check(result_, "making the context current");
  }
  /// For callers that go on whether it worked or not.
  Current(const Gpu& gpu, CUstream stream, std::nothrow_t /*quiet*/) : driver_(gpu.driver) {
    if (!is_default(stream)) return;
    CUcontext current = nullptr;
    if (driver_.cuCtxGetCurrent(&current) == CUDA_SUCCESS && current == gpu.context()) return;
    result_ = driver_.cuCtxPushCurrent(gpu.context());
    has_pushed_ = result_ == CUDA_SUCCESS;
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

  ~Current() {
    CUcontext ours = nullptr;
    if (has_pushed_) driver_.cuCtxPopCurrent(&ours);
  }

 private:
  const Driver& driver_;
  CUresult result_ = CUDA_SUCCESS;
  bool has_pushed_ = false;
};

/// `Current` and `Relaxed` at once, which any of the driver's functions can be called under.
class Entered {
 public:
  explicit Entered(const Gpu& gpu) : current_(gpu), relaxed_(gpu.driver) {}
  Entered(const Gpu& gpu, std::nothrow_t quiet)
      : current_(gpu, nullptr, quiet), relaxed_(gpu.driver) {}

 private:
  Current current_;
  Relaxed relaxed_;
};

inline CUdeviceptr to_device(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

inline std::byte* from_device(CUdeviceptr address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace kerndock::backend::cuda
