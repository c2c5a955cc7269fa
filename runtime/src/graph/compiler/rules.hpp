#pragma once

// Which launches may become one, going by their geometry and their buffers. This is all that a
// change to a call can break, so it is asked when a graph is planned and again after each change.

#include <cstddef>
#include <span>
#include <string>

#include "graph/operation.hpp"
#include "ptx/rewrite/fuse.hpp"

namespace kerndock::graph {

/// Some of a part's operations, which are all launches, in the order in which they are to run.
struct Launches {
  std::span<const Operation> operations;
  std::span<const std::size_t> members;

  [[nodiscard]] std::size_t size() const { return members.size(); }
  [[nodiscard]] const RecordedLaunch::Shape& operator[](std::size_t i) const {
    return std::get<RecordedLaunch>(operations[members[i]].work).shape;
  }
  /// The first's, with the most shared memory that any has.
  [[nodiscard]] schema::Geometry geometry() const;
};

// These give an empty reason if they may.
std::string why_not_fused(const Launches& launches);
std::string why_not_merged(const Launches& launches);
std::string why_not_launched(const backend::Function& rewritten, const schema::Geometry& geometry);

// These are for launches that may be fused.
ptx::RunLayout run_layout_of(const Launches& launches);
/// For a kernel that was made for their own layout.
ptx::FusedControls controls_for(const Launches& launches);

}  // namespace kerndock::graph
