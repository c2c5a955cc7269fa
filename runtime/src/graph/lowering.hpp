#pragma once

// A graph's calls as what really runs: the device's own graphs, and the host's work between them.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "command/executor.hpp"
#include "graph/belongings.hpp"
#include "graph/compiler/report.hpp"
#include "graph/node.hpp"
#include "graph/optimization.hpp"
#include "graph/schedule.hpp"
#include "graph/shared_state.hpp"

namespace kerndock::graph {

class Lowering {
 public:
  /// Gives the executor that scratch is to come from. It is asked only if more may be needed.
  using GetExecutor = std::function<command::Executor&()>;

  /// It refers to all of these.
  Lowering(std::span<Node> nodes, Schedule& schedule, memory::Pool& pool, Compiler& compiler);

  /// Of a scalar that no rule reads, in a call with no steps.
  void note_new_value(std::size_t node) {
    if (!is_changed_[node]) changed_.push_back(node);
    is_changed_[node] = true;
  }
  void note_change(std::size_t node) {
    note_new_value(node);
    has_only_new_values_ = false;
  }

  /// Brings it up to date: in place if it can, and otherwise anew.
  void prepare(const GetExecutor& executor);
  /// It has been prepared.
  void replay(command::Executor& executor);

  /// For one that has been prepared: a copy of its work, to be planned. It is null if that would
  /// give nothing new.
  [[nodiscard]] std::shared_ptr<Job> make_job();
  /// Takes up the plans of a job that has been run, unless it has changed too much since.
  void finish(Job& job);
  /// It is good until anything else is done with the lowering.
  [[nodiscard]] Report report(const GetExecutor& executor);

 private:
  /// Nodes that the device replays at once; or else, that are run one by one.
  struct Part {
    std::size_t first = 0;
    std::size_t end = 0;
    bool is_graph = false;
    /// One that uses state is brought up to date only when it is replayed, and knows where that is.
    SharedState state{};
    std::optional<CompiledPart> compiled{};  ///< Without it, `graph` has a step for each node.
    std::unique_ptr<backend::DeviceGraph> graph{};
    std::vector<std::size_t> stale{};  ///< Its nodes that have changed since `graph` was.
    bool has_only_new_values = false;  ///< In those.

    [[nodiscard]] bool is_stale() const { return !graph || !stale.empty(); }
    [[nodiscard]] bool wants_plan() const {
      return is_graph && (!compiled || !compiled->lies_as_planned());
    }
  };

  void catch_up(const GetExecutor& executor);
  void reserve_scratch(std::size_t index, const GetExecutor& executor);
  void split_into_parts();
  bool mark_stale();
  void refresh_those_without_state();
  void refresh(Part& part);
  void refresh_plain(Part& part, std::unique_ptr<backend::DeviceGraph>& graph);
  [[nodiscard]] Dependencies dependencies_within(const Part& part);
  void replay(Part& part, command::Executor& executor);
  void replay_graph(Part& part, command::Executor& executor);

  // These are in lowering_compiled.cpp.
  [[nodiscard]] Plan blank_plan(const Part& part);
  void give_up(std::string_view cause);
  bool follow_changes(Part& part);
  bool refresh_compiled(Part& part, std::unique_ptr<backend::DeviceGraph>& graph);

  std::span<Node> nodes_;
  Schedule& schedule_;
  memory::Pool& pool_;
  Optimization optimization_;
  std::vector<Part> parts_;
  std::uint64_t splits_ = 0;   ///< How often it has had new ones.
  std::uint64_t changes_ = 0;  ///< How often it has caught up with its nodes.
  bool is_built_ = false;
  std::uint64_t schedule_version_ = 0;
  std::vector<std::size_t> changed_;
  std::vector<bool> is_changed_;
  bool has_only_new_values_ = true;  ///< In those that have changed.

  Belongings belongings_;
};

}  // namespace kerndock::graph
