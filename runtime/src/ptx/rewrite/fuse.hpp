#pragma once

// The pass that makes one kernel of several that are pointwise.
//
// The kernel has two paths. On the plain one the bodies follow each other as they are, which is
// right for any buffers that may be fused. The short one is for a thread that has a whole run of
// buffers that lie as they were said to: it keeps their runs in registers from body to body, and
// leaves out the tests whose results it knows.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ptx/rewrite/joiner.hpp"
#include "ptx/rewrite/run_layout.hpp"

namespace kerndock::ptx {

/// The values of the parameters that a fused kernel has beside its calls'.
struct FusedControls {
  /// The threads before this take the short path.
  std::uint32_t short_threads = 0;
  /// Those from this one on have no elements, unless it is 0.
  std::uint32_t busy_threads = 0;
  std::uint32_t zero = 0;

  /// Each with its parameter's name, in the order in which they follow the calls'.
  [[nodiscard]] std::array<std::pair<const char*, const std::uint32_t*>, 3> in_order() const {
    return {{{"$kd_short_threads", &short_threads},
             {"$kd_busy_threads", &busy_threads},
             {"$kd_given_zero", &zero}}};
  }
};

struct Fused {
  Excerpt code;
  /// For each of its parameters, its place among all the calls' and then the controls.
  std::vector<std::size_t> sources;
  /// For each of the layout's ranges, whether the short path keeps it in registers.
  std::vector<bool> is_held;
};

/// The launch has one axis, with `block` threads to a block. None of `calls` has an obstacle to
/// fusing.
Fused fuse(std::span<const Excerpt* const> calls, const RunLayout& layout, std::uint32_t block);

}  // namespace kerndock::ptx
