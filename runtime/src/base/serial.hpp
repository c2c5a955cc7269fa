#pragma once

// Numbers that tell objects apart for good, which their addresses don't.

#include <atomic>
#include <cstdint>

namespace kerndock {

/// From 1 up.
inline std::uint64_t next_serial() {
  static constinit std::atomic<std::uint64_t> serial{0};
  return ++serial;
}

}  // namespace kerndock
