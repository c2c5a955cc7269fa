#pragma once

// Which of a list of calls must wait for which, going by the memory that they touch.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kerndock {

struct Footprint {
  struct Range {
    std::uintptr_t start;
    std::uintptr_t end;
    bool written;

    friend bool operator==(const Range&, const Range&) = default;
  };

  std::vector<Range> ranges;
  bool is_barrier = false;  ///< It may touch anything else too.

  friend bool operator==(const Footprint&, const Footprint&) = default;
};

/// By call: the earlier ones that it waits for directly, in ascending order.
using Dependencies = std::vector<std::vector<std::size_t>>;

/// A GPU replays a wider graph more slowly than a narrower one.
inline constexpr std::size_t max_graph_width = 10;

/// Every two calls that conflict are ordered, and no edge follows from others. Beyond that, calls
/// are ordered only so that at most `width` can run at once.
Dependencies plan_dependencies(std::span<const Footprint* const> calls,
                               std::size_t width = max_graph_width);

}  // namespace kerndock
