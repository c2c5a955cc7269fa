#pragma once

// A number that any thread may raise, and none lowers.

#include <atomic>
#include <cstdint>

namespace kerndock {

/// It writes nothing if `number` is that high already.
inline void raise_to(std::atomic<std::uint64_t>& number, std::uint64_t least) {
  std::uint64_t seen = number;
  while (seen < least && !number.compare_exchange_weak(seen, least)) {
  }
}

}  // namespace kerndock
