#pragma once

// What a thread with one whole run of a pointwise call is sure to do: which way its tests of bounds
// and of alignment go, and where in the run its addresses lie.

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "ptx/analysis/affine.hpp"
#include "ptx/body.hpp"

namespace kerndock::ptx {

struct Foresight {
  struct Outcome {
    // By its guard, once it is reached.
    bool may_be_done = true;
    bool is_sure = true;
    /// A comparison's result, or the address of a load or a store.
    std::optional<Affine> value{};
  };

  /// For each step that may be reached.
  std::map<const Step*, Outcome> outcomes;
  /// By block, those that may come next.
  std::vector<std::set<std::size_t>> successors;
};

/// `parameters` has what is known of each of the kernel's. The result points into `body`.
Foresight foresee(const Function& kernel, const Body& body, const WholeRun& run,
                  std::span<const std::optional<Affine>> parameters);

}  // namespace kerndock::ptx
