#pragma once

// Running a plugin's host function, through the ABI's struct.

#include <functional>
#include <span>

#include "base/log.hpp"
#include "command/call_tree.hpp"
#include "memory/timeline.hpp"

namespace kerndock::command {

/// What a host function works with.
struct HostMeans {
  memory::Instance& instance;
  memory::Timeline& timeline;
  const Log& log;
  /// Checks and queues a call that it makes.
  std::function<void(registry::Callee, const Launch&, std::span<const Argument>)> dispatch;
  /// Takes a turn of the instance, unless the stream has one.
  std::function<void()> take_turn;
};

/// `call` has been emitted, so its buffers are in the device's memory.
void call_host_function(CallTree& call, const HostMeans& means);

}  // namespace kerndock::command
