#pragma once

// What a graph really runs, for its user: counted, in words, and as the groups to draw.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "graph/compiler/compiled_part.hpp"
#include "graph/node.hpp"

namespace kerndock::graph {

class Report {
 public:
  /// Calls that run as one launch.
  struct Joint {
    std::string passes;  ///< `fused`, `merged` or both.
    std::vector<std::size_t> calls;
  };

  explicit Report(std::span<const Node> nodes) : nodes_(nodes) {}

  // Each call is added once, in order. These take those from `first` to before `end`.
  void add_plain(std::size_t first, std::size_t end, const std::string& because);
  void add_compiled(std::size_t first, std::size_t end, const CompiledPart& part);

  std::size_t launches = 0;
  std::string explanation;
  std::vector<Joint> joints;

 private:
  void add_line(std::size_t node, std::string_view step, std::string_view words);

  std::span<const Node> nodes_;
};

}  // namespace kerndock::graph
