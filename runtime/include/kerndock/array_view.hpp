#pragma once

// Passing other libraries' arrays to kernels.

#include <cstdint>
#include <string>
#include <string_view>

#include "kerndock/export.hpp"
#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

/// Another library's array, wherever it is, as an argument. It owns nothing.
///
/// The runtime doesn't know who else uses a GPU's array: the caller queues the call on the stream
/// that does, and keeps the array alive until the call is done.
struct KERNDOCK_API ArrayView {
  static constexpr std::int32_t on_host = -1;

  Type type;
  void* data = nullptr;
  Layout layout;
  std::int32_t gpu = on_host;  ///< N, for `cuda:N`.
  bool writable = true;

  /// The `gpu` of memory on a device such as `cpu` or `cuda:1`, and the reverse.
  static std::int32_t gpu_of(std::string_view device);
  static std::string device_of(std::int32_t gpu);
};

/// Specialise this with `static ArrayView view(const T&)`, and a `T` may be passed to a kernel.
/// `kerndock/dlpack.hpp` does so for DLPack.
template <class T>
struct ArrayTraits {};

}  // namespace kerndock
