#pragma once

// What a graph really runs, for its user: counted, in words, and as the groups to draw.

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/compiled_part.hpp"
#include "graph/node.hpp"

namespace kerndock::graph {

class Report {
 public:
  /// Calls that run as one launch.
  struct Joint {
    std::string passes;  ///< `fused`, `merged` or both.
    std::vector<std::size_t> calls;
  };

  /// The calls from `first` to before `end`.
  struct Stretch {
    std::size_t first = 0;
    std::size_t end = 0;
    const CompiledPart* compiled = nullptr;
    std::string why_plain{};  ///< If that is null.
  };

  /// It refers to the nodes, and to each compiled part.
  explicit Report(std::span<const Node> nodes) : nodes_(nodes) {}

  /// Each call is added once, in order.
  void add(Stretch stretch) { stretches_.push_back(std::move(stretch)); }

  [[nodiscard]] std::size_t launches() const;
  [[nodiscard]] std::string explanation() const;
  [[nodiscard]] std::vector<Joint> joints() const;

 private:
  [[nodiscard]] std::string explain(std::size_t node, const Stretch& stretch) const;

  std::span<const Node> nodes_;
  std::vector<Stretch> stretches_;
};

}  // namespace kerndock::graph
