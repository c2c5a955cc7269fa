#pragma once

#include <array>
#include <cstdint>

#include "bind/call.hpp"

namespace kerndock::bind {

/// Names the limit that the call breaks, with the axis and the value, if it breaks one.
void explain_limits(const Call& call, const schema::Limits& limits);

/// Refuses a launch that the driver would refuse without saying why.
inline void check_limits(const Call& call, const schema::Limits& limits) {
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

}  // namespace kerndock::bind
