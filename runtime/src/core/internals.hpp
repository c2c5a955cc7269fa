#pragma once

// The way from the public handles to what is behind them, for Kerndock's own programs.

#include <memory>
#include <utility>

#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

struct Internals {
  static StreamState& state_of(const Stream& stream) { return stream.state(); }
  static const std::shared_ptr<Context>& context_of(const Stream& stream) {
    return stream.state().context();
  }
  /// Of any kernel, even a private one.
  static Kernel handle_for(registry::KernelEntry& kernel, const std::shared_ptr<Context>& context) {
    return {context, context->registry.make_hosts_slot(kernel)};
  }
};

}  // namespace kerndock
