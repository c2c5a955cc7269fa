#pragma once

// A graph's calls as what really runs: the device's own graphs, and the host's work between them.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "command/executor.hpp"
#include "graph/belongings.hpp"
#include "graph/node.hpp"
#include "graph/schedule.hpp"
#include "graph/shared_state.hpp"

namespace kerndock::graph {

class Lowering {
 public:
  explicit Lowering(std::size_t nodes) : is_changed_(nodes), belongings_(nodes) {}

  void note_change(std::size_t node) {
    if (!is_changed_[node]) changed_.push_back(node);
    is_changed_[node] = true;
  }

  /// Brings it up to date: in place if it can, and otherwise anew. Scratch comes from `executor`.
  void prepare(std::span<Node> nodes, Schedule& schedule, command::Executor& executor);
  /// It has been prepared.
  void replay(std::span<Node> nodes, Schedule& schedule, command::Executor& executor);

 private:
  /// Nodes that the device replays at once; or else, that are run one by one.
  struct Part {
    std::size_t first = 0;
    std::size_t end = 0;
    bool is_graph = false;
    /// One that uses state is brought up to date only when it is replayed, and knows where that is.
    SharedState state{};
    std::unique_ptr<backend::DeviceGraph> graph{};
    std::vector<std::size_t> stale{};  ///< Its nodes that have changed since `graph` was.

    [[nodiscard]] bool is_stale() const { return !graph || !stale.empty(); }
  };

  void reserve_scratch(std::span<const Node> nodes, std::size_t index, command::Executor& executor);
  void split_into_parts(std::span<Node> nodes, const backend::Device& device);
  bool mark_stale(std::span<const Node> nodes);
  void refresh(Part& part, std::span<Node> nodes, const Dependencies& dependencies,
               memory::Pool& pool);
  void replay(Part& part, std::span<Node> nodes, Schedule& schedule, command::Executor& executor);
  void replay_graph(Part& part, std::span<Node> nodes, Schedule& schedule,
                    command::Executor& executor);

  std::vector<Part> parts_;
  bool is_built_ = false;
  std::uint64_t schedule_version_ = 0;
  std::vector<std::size_t> changed_;
  std::vector<bool> is_changed_;

  Belongings belongings_;
};

}  // namespace kerndock::graph
