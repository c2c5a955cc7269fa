#pragma once

// What is checked of a call besides its schema, whether it is queued or recorded.

#include <string_view>

#include "bind/bind_arguments.hpp"
#include "bind/limits.hpp"
#include "core/allocation.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock {

/// Loads the function that a bound call needs, and checks the call against what only that knows.
[[gnu::always_inline]] inline const registry::Callable& load_and_check(
    registry::KernelEntry& kernel, backend::Device& device, const bind::Call& call) {
  const registry::Callable& callable = kernel.callable(device, *call.signature, *call.variant);
  if (callable.function) bind::check_limits(call, callable.function->limits);
  for (const auto& [index, alignment] : callable.alignments) {
    bind::check_alignment(call.signature->parameters[index], *call.bound[index].argument, alignment,
                          call);
  }
  return callable;
}

inline void check_is_on(const backend::Device& device, const Allocation& allocation,
                        std::string_view user, std::string_view buffer) {
  if (allocation.device() == device.info().name) return;
  fail(Code::bad_argument,
       "{0}: {1} is on {2}, but the stream is on {3} (wrong device); "
       "stream.copy(buffer) makes a copy on {3}",
       user, buffer, allocation.device(), device.info().name);
}

/// The same for an argument that has no allocation, which may be another library's array.
inline void check_is_on(const backend::Device& device, const Argument& array, std::string_view user,
                        std::string_view buffer) {
  if (array.gpu == ArrayView::on_host || array.gpu == device.info().ordinal) return;
  fail(Code::bad_argument, "{}: {} is on cuda:{}, but the stream is on {} (wrong device)", user,
       buffer, array.gpu, device.info().name);
}

}  // namespace kerndock
