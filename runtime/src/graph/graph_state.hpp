#pragma once

// What a `Graph` refers to: recorded calls, which can be changed and replayed.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/fork.hpp"
#include "command/executor.hpp"
#include "graph/buffer_index.hpp"
#include "graph/lowering.hpp"
#include "graph/node.hpp"
#include "graph/schedule.hpp"

namespace kerndock {

/// Any thread may use it. A change that is refused leaves it as it was.
class GraphState {
 public:
  /// `runtime` keeps the compiler and the executor's device alive.
  GraphState(std::shared_ptr<void> runtime, std::vector<graph::Node> nodes,
             command::Executor& executor, graph::Compiler& compiler, bool in_order);

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const std::shared_ptr<void>& runtime() const { return runtime_; }
  [[nodiscard]] const backend::Device& device() const { return device_; }

  /// `executor` is of its device.
  void replay(command::Executor& executor);
  /// For a replay inside another graph, ours or not, whose calls these become.
  void for_each_node(const std::function<void(graph::Node&)>& visit);
  void look(
      const std::function<void(std::span<const graph::Node>, const graph::Dependencies&)>& visit);

  /// No replay waits while it compiles.
  void optimize(const graph::Lowering::GetExecutor& executor);
  /// Of what the next replay would run.
  void report(const graph::Lowering::GetExecutor& executor,
              const std::function<void(const graph::Report&)>& visit);

  void set(std::size_t call, std::span<const Argument> values);
  void set(std::span<const std::size_t> calls, std::span<const Argument> values);
  void replace(const Argument& old, const Argument& replacement);

  /// Those of a kernel, by its full name or its bare one, or all the copies or fills.
  [[nodiscard]] std::span<const std::size_t> calls_of(std::string_view name) const;
  void check_has_call(std::size_t call) const;

 private:
  /// An argument for a place in a call's list, or for one past its end.
  struct Edit {
    std::size_t call = 0;
    std::size_t place = 0;
    Argument argument;  ///< Once it has been tried, the one that was there.
    bool is_addition = false;
    /// Whether the call may now touch other bytes. A call's first edit says it for all of them.
    bool moves_memory = false;
  };

  /// A value that can't be refused, and that changes nothing else about its call.
  struct Assignment {
    std::size_t call;
    const bind::Binding::Scalar* scalar;
    const Argument* value;
  };

  [[nodiscard]] std::unique_lock<ForkSafeMutex> take_turn();

  // The caller holds the mutex for these.
  void change(std::span<const std::size_t> calls, std::span<const Argument> values);
  bool add_assignments(std::size_t call, std::span<const Argument> values);
  void add_edits(std::size_t call, std::span<const Argument> values);
  void apply_edits();
  void try_edits(std::span<Edit> edits);
  void undo_edits(std::span<Edit> edits);
  void keep_edits(std::span<Edit> edits);
  void note_move(std::span<Edit> edits);
  graph::BufferIndex& buffer_index();

  const std::shared_ptr<void> runtime_;
  const backend::Device& device_;
  graph::Compiler& compiler_;
  ForkSafeMutex mutex_;
  std::vector<graph::Node> nodes_;
  graph::Schedule schedule_;
  graph::Lowering lowering_;
  /// By each name that `set` takes for them.
  std::map<std::string, std::vector<std::size_t>, std::less<>> calls_by_name_;
  std::optional<graph::BufferIndex> buffer_index_;  ///< From the first `replace` on.

  // Of the change under way, in the order of their calls. No call has both.
  std::vector<Edit> edits_;
  std::vector<Assignment> assignments_;
};

}  // namespace kerndock
