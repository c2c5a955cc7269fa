#pragma once

// The instances whose state one device graph uses, and where that was when it last looked.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "graph/node.hpp"
#include "memory/instance.hpp"

namespace kerndock::graph {

class SharedState {
 public:
  using Turns = std::vector<memory::Instance::Turn>;

  [[nodiscard]] bool empty() const { return users_.empty(); }

  /// Returns false if the node would start afresh the state of one that was added before it. That
  /// must happen between them, so they can't be in one device graph.
  bool add(std::size_t index, const Node& node);
  /// Whether a node that was added is still as `add` found it.
  [[nodiscard]] bool still_suits(const Node& node) const;

  /// Gives each node its instance's state as it is now, until the result goes. It adds to `moved`
  /// those nodes for which that is somewhere else than the last time.
  [[nodiscard]] Turns take(std::span<Node> nodes, memory::Timeline& timeline,
                           std::vector<std::size_t>& moved);

 private:
  struct User {
    std::size_t node = 0;
    std::uint64_t placement = 0;
  };

  /// In the order of their addresses, which is that in which every graph takes its turns.
  std::map<memory::Instance*, std::vector<std::int64_t>> shapes_;
  std::vector<User> users_;
};

}  // namespace kerndock::graph
