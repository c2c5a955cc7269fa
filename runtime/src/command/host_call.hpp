#pragma once

// Running a plugin's host function, through the ABI's struct.

#include <functional>
#include <span>

#include "base/log.hpp"
#include "command/call_tree.hpp"
#include "memory/timeline.hpp"

namespace kerndock::command {

/// Checks and queues a call that a host function makes.
using Dispatch = std::function<void(registry::Callee callee, const Launch& launch,
                                    std::span<const Argument> arguments)>;

/// `call` has been emitted, so its buffers are in the device's memory.
void call_host_function(CallTree& call, memory::Instance& instance, memory::Timeline& timeline,
                        const Log& log, const Dispatch& dispatch);

}  // namespace kerndock::command
