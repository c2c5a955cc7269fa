#pragma once

#include <cstdint>

#include "kerndock/layout.hpp"
#include "kerndock/type.hpp"

namespace kerndock {

/// Another library's array, wherever it is, as an argument. It owns nothing.
///
/// The runtime doesn't know who else uses a GPU's array: the caller queues the call on the stream
/// that does, and keeps the array alive until the call is done.
struct ArrayView {
  static constexpr std::int32_t on_host = -1;

  Type type;
  void* data = nullptr;
  Layout layout;
  std::int32_t gpu = on_host;  ///< N, for `cuda:N`.
  bool writable = true;
};

/// Specialise this with `static ArrayView view(const T&)`, and a `T` may be passed to a kernel.
/// `kerndock/dlpack.hpp` does so for DLPack.
template <class T>
struct ArrayTraits {};

}  // namespace kerndock
