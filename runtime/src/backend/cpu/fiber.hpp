#pragma once

// Switching between stacks, so that a block's threads can wait for each other on one core.

#include <cstddef>
#include <cstdint>
#include <span>

namespace kerndock::backend {

/// Where a flow of control has stopped. It lies on that flow's own stack, and is resumed once.
struct Fiber;

/// A fiber that will call `entry(context)` on `stack`. `entry` must never return.
Fiber* make_fiber(std::span<std::byte> stack, void (*entry)(void*), void* context);

/// Stops the caller as `*stopped`, and resumes `next`, on the same thread. The call that stopped
/// `next` returns `result`. It is quickest as a tail call.
extern "C" std::int32_t kerndock_switch_fiber(Fiber** stopped, Fiber* next,
                                              std::int32_t result) noexcept;

}  // namespace kerndock::backend
