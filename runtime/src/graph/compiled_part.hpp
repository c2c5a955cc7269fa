#pragma once

// A plan at work: giving a device its groups, and following the changes to their calls.

#include <cstddef>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "graph/compiler/plan.hpp"

namespace kerndock::graph {

class CompiledPart {
 public:
  using Record = std::function<void(std::size_t node, std::vector<Operation>& operations)>;
  using EmitNode = std::function<void(std::size_t node, backend::Sink& sink)>;

  explicit CompiledPart(Plan plan);

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] std::size_t group_of(std::size_t operation) const { return group_of_[operation]; }
  /// Whether some thread takes the short path of one of a group's stages, which is fused.
  [[nodiscard]] bool has_short_path(std::size_t group, std::size_t stage) const {
    return controls_[group][stage].short_threads != 0;
  }

  /// Whether the buffers of each fused stage lie as its short path needs.
  [[nodiscard]] bool lies_as_planned() const { return mislaid_.empty(); }

  /// Takes the nodes as they are now. It compiles nothing. If they break what the plan relied on
  /// it says how, and is of no more use.
  [[nodiscard]] std::string follow(std::span<const std::size_t> nodes, const Record& record);
  /// The same for calls with no steps, in which only scalars that no rule reads have changed.
  void follow_values(std::span<const std::size_t> nodes, const EmitNode& emit_node);
  /// Brings `graph` up to date, or makes one if that is null or can't be.
  void refresh(std::unique_ptr<backend::DeviceGraph>& graph, backend::Device& device,
               const EmitNode& emit_node);

 private:
  void mark_stale(std::size_t operation);
  [[nodiscard]] std::string check(std::size_t group);
  void emit(std::size_t group, backend::Sink& sink, const EmitNode& emit_node);

  Plan plan_;
  std::vector<std::size_t> group_of_;  ///< By operation.
  // By group.
  std::vector<std::vector<std::size_t>> members_;
  std::vector<std::vector<ptx::FusedControls>> controls_;  ///< And by stage.
  std::vector<schema::Geometry> geometries_;

  std::set<std::size_t> mislaid_;   ///< The groups that don't lie as they were planned.
  std::vector<std::size_t> stale_;  ///< The groups that have changed since the last `refresh`.
  // Kept only for their room.
  std::vector<Operation> fresh_;
  std::vector<const void*> slots_;
  std::vector<const void*> unsorted_;
};

}  // namespace kerndock::graph
