#pragma once

#include <array>
#include <cstdint>

#include "schema/call.hpp"

namespace kerndock {

/// The largest launch of one function on one device. The defaults are an H100's.
struct Limits {
  std::array<std::int64_t, 3> block{1024, 1024, 64};
  std::array<std::int64_t, 3> grid{2147483647, 65535, 65535};
  /// In a block. The function's may be lower, through its registers or its `__launch_bounds__`.
  std::int64_t threads = 1024;
  std::int64_t device_threads = 1024;
  /// Bytes in a block, static and dynamic together.
  std::int64_t shared = 232448;
  std::int64_t static_shared = 0;
  /// Blocks in a cluster. It is 1 where there are no clusters.
  std::int64_t cluster = 8;
};

/// Names the limit that the call breaks, with the axis and the value, if it breaks one.
void explain_limits(const Call& call, const Limits& limits);

/// Refuses a launch that the driver would refuse without saying why.
inline void check_limits(const Call& call, const Limits& limits) {
  const auto& values = call.values;
  // Unsigned, so that one comparison also catches what is below 1.
  const auto outside = [](std::int64_t value, std::int64_t limit) {
    return static_cast<std::uint64_t>(value) - 1 >= static_cast<std::uint64_t>(limit);
  };
  bool unusual = false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    unusual = unusual || outside(values[slot::block + axis], limits.block[axis]) ||
              outside(values[slot::grid + axis], limits.grid[axis]) ||
              values[slot::cluster + axis] != 1;
  }
  if (unusual || values[slot::shared] != 0 ||
      values[slot::block] * values[slot::block + 1] * values[slot::block + 2] > limits.threads) {
    explain_limits(call, limits);
  }
}

}  // namespace kerndock
