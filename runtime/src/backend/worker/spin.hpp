#pragma once

// How both ends wait for each other: first by spinning, and then by naps that grow.

#include <algorithm>
#include <chrono>
#include <thread>

namespace kerndock::backend::worker {

/// One turn of a spin that has lasted `so_far`. After the first few, it lets others have the core.
inline void spin_once(std::chrono::nanoseconds so_far) {
  if (so_far > std::chrono::microseconds(20)) std::this_thread::yield();
}

/// For what may happen with no bell: it makes a wait longer by an eighth at most.
inline std::chrono::nanoseconds nap_after(std::chrono::nanoseconds so_far) {
  return std::clamp<std::chrono::nanoseconds>(so_far / 8, std::chrono::microseconds(50),
                                              std::chrono::milliseconds(2));
}

}  // namespace kerndock::backend::worker
