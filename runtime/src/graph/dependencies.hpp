#pragma once

// Which of a list of calls must wait for which, going by the memory that they touch.

#include <cstddef>
#include <span>
#include <vector>

#include "memory/touch.hpp"

namespace kerndock::graph {

struct Footprint {
  std::vector<memory::Touch> touches;
  bool is_barrier = false;  ///< It may touch anything else too.

  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// By call: the earlier ones that it waits for directly, in ascending order.
using Dependencies = std::vector<std::vector<std::size_t>>;

/// A GPU replays a wider graph more slowly than a narrower one.
inline constexpr std::size_t max_graph_width = 10;

/// Every two calls that conflict are ordered, and no edge follows from others. Beyond that, calls
/// are ordered only so that at most `width` can run at once. It takes time in proportion to
/// n log n, for n touches.
Dependencies plan_dependencies(std::span<const Footprint> calls,
                               std::size_t width = max_graph_width);

/// Whether the calls conflict just as they did `before`, so that the plan for those stands. They
/// differ only in the `changed` ones. Where that would take long to tell, it says no.
bool conflict_as_before(std::span<const Footprint> before, std::span<const Footprint> calls,
                        std::span<const std::size_t> changed);

}  // namespace kerndock::graph
