#pragma once

// Copies and fills of a device's memory: checking them, and turning them into a sink's work.

#include <cstddef>
#include <string_view>

#include "backend/queue.hpp"
#include "core/ordering.hpp"
#include "kerndock/argument.hpp"

namespace kerndock {

inline std::byte* writable(const void* data) {
  return static_cast<std::byte*>(const_cast<void*>(data));
}

/// Refuses what is not a contiguous device buffer that allows the access. Returns its size.
std::size_t check_device_side(const Argument& buffer, Access access, std::string_view action);

/// Refuses host memory that isn't a copy's worth of `count` elements of `type`, or that would be
/// written though it is read-only. Returns its size.
std::size_t check_host_side(const Argument& values, Type type, std::int64_t count, Access access,
                            std::string_view action);

/// These two return how many bytes would be written.
std::size_t check_copy(const Argument& source, const Argument& target);
std::size_t check_fill(const Argument& target, const Argument& value);

void emit_fill(const Argument& target, const Argument& value, backend::Sink& sink);
/// Zeroes the call's `zeroed` buffers.
void emit_zeroing(const bind::Call& call, backend::Sink& sink);

}  // namespace kerndock
