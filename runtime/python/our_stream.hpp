#pragma once

// The stream of ours for work that names none.

#include <cstdint>

#include "kerndock/kerndock.hpp"

namespace kerndock::python {

/// Runs `action` on the thread's stream; or on a new one, if the work's `gpu` is another than
/// `own_gpu`, which is the runtime's. Either may be `ArrayView::on_host`.
template <class Action>
decltype(auto) use_our_stream(const Runtime& runtime, std::int32_t own_gpu, std::int32_t gpu,
                              const Action& action) {
  if (gpu == own_gpu || gpu == ArrayView::on_host || own_gpu == ArrayView::on_host) [[likely]] {
    return action(runtime.thread_stream());
  }
  Stream other = runtime.stream({ArrayView::device_of(gpu)});
  return action(other);
}

}  // namespace kerndock::python
