#pragma once

// What the passes have made of a part of a graph.

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "graph/compiler/code_store.hpp"
#include "graph/dependencies.hpp"
#include "graph/operation.hpp"
#include "ptx/rewrite/fuse.hpp"

namespace kerndock::graph {

/// Launches that are fused; or just one operation.
struct Stage {
  std::vector<std::size_t> members;
  // If there are several: what their kernel was made for, and what fusing gave.
  ptx::RunLayout layout{};
  std::vector<std::size_t> sources{};
  std::vector<bool> is_held{};

  [[nodiscard]] bool is_fused() const { return members.size() > 1; }
};

/// What the device is given as one.
struct Group {
  std::vector<Stage> stages;  ///< If there are several, they are merged.
  bool overlaps = false;
  /// Null for an operation that runs as it was recorded.
  std::shared_ptr<const RewrittenKernel> kernel{};

  [[nodiscard]] std::vector<std::size_t> members() const {
    std::vector<std::size_t> all;
    for (const Stage& stage : stages) {
      all.insert(all.end(), stage.members.begin(), stage.members.end());
    }
    return all;
  }
};

/// Why each pass left an operation alone. They mean nothing where it didn't.
struct Remarks {
  std::string fuse;
  std::string merge;
  std::string overlap;
};

struct Plan {
  std::vector<Operation> operations;  ///< In the order of their nodes.
  std::vector<Remarks> remarks{};     ///< By operation.
  std::vector<Group> groups{};
  Dependencies dependencies{};  ///< Of the operations; and once it is made, of the groups.
};

}  // namespace kerndock::graph
