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
  const std::int64_t* values = call.values.data();
  // Unsigned, so that one comparison also catches what is below 1.
  const auto inside = [&](Slot slot, std::int64_t limit) {
    return static_cast<std::uint64_t>(values[slot]) - 1 < static_cast<std::uint64_t>(limit);
  };
  const bool usual =
      inside(slot::block, limits.block[0]) && inside(slot::block + 1, limits.block[1]) &&
      inside(slot::block + 2, limits.block[2]) && inside(slot::grid, limits.grid[0]) &&
      inside(slot::grid + 1, limits.grid[1]) && inside(slot::grid + 2, limits.grid[2]) &&
      values[slot::block] * values[slot::block + 1] * values[slot::block + 2] <= limits.threads &&
      values[slot::shared] == 0 && !call.variant->declares_cluster;
  if (!usual) explain_limits(call, limits);
}

}  // namespace kerndock
