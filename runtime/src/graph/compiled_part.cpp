#include "graph/compiled_part.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/sorted.hpp"
#include "graph/compiler/rules.hpp"

namespace kerndock::graph {
namespace {

bool is_same_kind(const Operation& a, const Operation& b) {
  return a.work.index() == b.work.index() &&
         (a.launch() == nullptr || a.launch()->shape.callable == b.launch()->shape.callable);
}

/// For a call with one launch, whose other work is as it was.
class ValueTaker final : public backend::Sink {
 public:
  explicit ValueTaker(RecordedLaunch& known) : known_(known) {}

  void launch(const backend::KernelLaunch& launch) override { known_.take_values(launch); }
  void fill(const backend::Memset& /*fill*/) override {}
  void copy(void* /*target*/, const void* /*source*/, std::size_t /*bytes*/) override {}

 private:
  RecordedLaunch& known_;
};

}  // namespace

CompiledPart::CompiledPart(Plan plan)
    : plan_(std::move(plan)), group_of_(plan_.operations.size()), geometries_(plan_.groups.size()) {
  for (std::size_t group = 0; group < plan_.groups.size(); ++group) {
    controls_.emplace_back(plan_.groups[group].stages.size());
    for (const std::size_t member : members_.emplace_back(plan_.groups[group].members())) {
      group_of_[member] = group;
    }
    std::ignore = check(group);  // It was planned by the same rules.
  }
}

std::string CompiledPart::follow(std::span<const std::size_t> nodes, const Record& record) {
  std::set<std::size_t> reshaped;
  for (const std::size_t node : nodes) {
    fresh_.clear();
    record(node, fresh_);
    const auto known = operations_of(node, plan_.operations);
    if (!std::ranges::equal(known, fresh_, is_same_kind)) {
      return text("call {} now does other work", node);
    }
    const std::size_t first = known.data() - plan_.operations.data();
    bool is_reshaped = false;
    for (std::size_t i = 0; i < fresh_.size(); ++i) {
      const RecordedLaunch* launch = fresh_[i].launch();
      is_reshaped |=
          launch != nullptr && launch->shape != plan_.operations[first + i].launch()->shape;
      plan_.operations[first + i] = std::move(fresh_[i]);
    }
    // Whether scratch is private to one group depends on what the call's others do.
    for (std::size_t i = first; i < first + fresh_.size(); ++i) {
      if (is_reshaped) reshaped.insert(group_of_[i]);
      mark_stale(i);
    }
  }
  sort_and_drop_repeats(stale_);
  for (const std::size_t group : reshaped) {
    if (const std::string broken = check(group); !broken.empty()) {
      return text("at call {}, {}", plan_.operations[members_[group].front()].node, broken);
    }
  }
  return "";
}

void CompiledPart::follow_values(std::span<const std::size_t> nodes, const EmitNode& emit_node) {
  for (const std::size_t node : nodes) {
    auto operation = std::ranges::lower_bound(plan_.operations, node, {}, &Operation::node);
    for (; operation != plan_.operations.end() && operation->node == node; ++operation) {
      mark_stale(operation - plan_.operations.begin());
      if (auto* launch = std::get_if<RecordedLaunch>(&operation->work)) {
        ValueTaker taker(*launch);
        emit_node(node, taker);
      }
    }
  }
  sort_and_drop_repeats(stale_);
}

void CompiledPart::mark_stale(std::size_t operation) {
  if (stale_.empty() || stale_.back() != group_of_[operation]) {
    stale_.push_back(group_of_[operation]);
  }
}

/// Also works out what its kernel is launched with.
std::string CompiledPart::check(std::size_t group) {
  const auto& [stages, overlaps, kernel] = plan_.groups[group];
  if (!kernel) return "";
  const Launches all{plan_.operations, members_[group]};
  const schema::Geometry geometry = all.geometry();
  if (all.size() > 1 && geometries_[group].blocks() != 0 &&
      geometry.block != geometries_[group].block) {
    return "its block is not the one that it was compiled for";
  }
  if (std::string broken = stages.size() > 1 ? why_not_merged(all) : ""; !broken.empty()) {
    return broken;
  }
  mislaid_.erase(group);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    if (!stages[i].is_fused()) continue;
    const Launches fused{plan_.operations, stages[i].members};
    if (std::string broken = why_not_fused(fused); !broken.empty()) return broken;
    const bool is_mislaid = run_layout_of(fused) != stages[i].layout;
    if (is_mislaid) mislaid_.insert(group);
    controls_[group][i] = is_mislaid ? ptx::FusedControls{} : controls_for(fused);
  }
  geometries_[group] = geometry;
  return why_not_launched(*kernel->function, geometry);
}

void CompiledPart::refresh(std::unique_ptr<backend::DeviceGraph>& graph, backend::Device& device,
                           const EmitNode& emit_node) {
  const auto emit_group = [&](std::size_t group, backend::Sink& sink) {
    emit(group, sink, emit_node);
  };
  if (!graph || !graph->update(stale_, std::cref(emit_group))) {
    graph = device.make_graph(plan_.dependencies, std::cref(emit_group));
  }
  stale_.clear();
}

void CompiledPart::emit(std::size_t group, backend::Sink& sink, const EmitNode& emit_node) {
  const auto& [stages, overlaps, kernel] = plan_.groups[group];
  const Operation& first = plan_.operations[members_[group].front()];
  if (const auto* fill = std::get_if<backend::Memset>(&first.work)) return sink.fill(*fill);
  if (first.launch() == nullptr) return emit_node(first.node, sink);

  slots_.clear();
  for (std::size_t i = 0; i < stages.size(); ++i) {
    unsorted_.clear();
    for (const std::size_t member : stages[i].members) {
      plan_.operations[member].launch()->add_slots(stages[i].is_fused() ? unsorted_ : slots_);
    }
    for (const auto& [name, value] : controls_[group][i].in_order()) unsorted_.push_back(value);
    for (const std::size_t source : stages[i].sources) slots_.push_back(unsorted_[source]);
  }
  if (!kernel) {
    return sink.launch({first.launch()->function(), first.launch()->shape.geometry, slots_.data()});
  }
  kernel->function->prepare_for(geometries_[group]);
  sink.launch({*kernel->function, geometries_[group], slots_.data()});
}

}  // namespace kerndock::graph
