#include "graph/lowering.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace kerndock::graph {
namespace {

bool goes_in_a_graph(const Node& node, const backend::Device& device) {
  const command::Effects& effects = node.command.effects();
  return device.info().can.has_graphs && effects.is_device_work && effects.isolated == nullptr;
}

std::vector<memory::Use> uses_of(std::span<const Node> nodes) {
  std::vector<memory::Use> uses;
  for (const Node& node : nodes) node.command.add_uses(uses);
  return uses;
}

}  // namespace

Lowering::Lowering(std::span<Node> nodes, Schedule& schedule, memory::Pool& pool,
                   Compiler& compiler)
    : nodes_(nodes),
      schedule_(schedule),
      pool_(pool),
      optimization_(compiler, schedule.is_in_order() ? "it was recorded in order"
                                                     : compiler.why_off(pool.device().info())),
      is_changed_(nodes.size()),
      belongings_(nodes.size()) {}

void Lowering::reserve_scratch(std::size_t index, const GetExecutor& executor) {
  const command::Command& command = nodes_[index].command;
  if (command.effects().scratch_bytes != 0 && goes_in_a_graph(nodes_[index], pool_.device())) {
    belongings_.reserve_scratch(index, command, executor());
  }
}

/// The stream itself puts it after the parts before.
Dependencies Lowering::dependencies_within(const Part& part) {
  const Dependencies& dependencies = schedule_.dependencies();
  Dependencies after(part.end - part.first);
  for (std::size_t node = part.first; node < part.end; ++node) {
    for (const std::size_t earlier : dependencies[node]) {
      if (earlier >= part.first) after[node - part.first].push_back(earlier - part.first);
    }
  }
  return after;
}

void Lowering::refresh_plain(Part& part, std::unique_ptr<backend::DeviceGraph>& graph) {
  const auto emit = [&](std::size_t step, backend::Sink& sink) {
    belongings_.emit(part.first + step, nodes_[part.first + step].command, pool_, sink);
  };
  std::vector<std::size_t> steps = std::exchange(part.stale, {});
  for (std::size_t& node : steps) node -= part.first;
  if (!graph || !graph->update(steps, std::cref(emit))) {
    graph = pool_.device().make_graph(dependencies_within(part), std::cref(emit));
  }
  part.stale = std::move(steps);  // For its room.
}

void Lowering::refresh(Part& part) {
  // Should anything here throw, the next replay builds it anew.
  std::unique_ptr<backend::DeviceGraph> graph = std::move(part.graph);
  if (!part.compiled || !refresh_compiled(part, graph)) refresh_plain(part, graph);
  part.stale.clear();
  part.has_only_new_values = part.state.empty();  // State may move at any replay.
  part.graph = std::move(graph);
}

void Lowering::refresh_those_without_state() {
  for (Part& part : parts_) {
    if (part.is_graph && part.state.empty() && part.is_stale()) refresh(part);
  }
}

void Lowering::split_into_parts() {
  const backend::Device& device = pool_.device();
  if (!parts_.empty()) optimization_.start_over("what waits for what has changed");
  parts_.clear();
  ++splits_;
  for (std::size_t first = 0; first < nodes_.size(); first = parts_.back().end) {
    Part& part = parts_.emplace_back(Part{first, first, goes_in_a_graph(nodes_[first], device)});
    while (part.end < nodes_.size() && goes_in_a_graph(nodes_[part.end], device) == part.is_graph &&
           (!part.is_graph || part.state.add(part.end, nodes_[part.end]))) {
      ++part.end;
    }
  }
}

/// Returns false if the changes call for other parts.
bool Lowering::mark_stale() {
  if (!std::ranges::is_sorted(changed_)) std::ranges::sort(changed_);
  auto part = parts_.begin();
  for (const std::size_t node : changed_) {
    while (part->end <= node) ++part;
    if (!part->is_graph) continue;
    if (!part->state.empty() && !part->state.still_suits(nodes_[node])) return false;
    part->stale.push_back(node);
    part->has_only_new_values &= has_only_new_values_;
  }
  return true;
}

void Lowering::catch_up(const GetExecutor& executor) {
  schedule_.dependencies();
  ++changes_;
  // Should anything here throw, the next replay starts afresh.
  const bool in_place =
      std::exchange(is_built_, false) && schedule_version_ == schedule_.version() && mark_stale();
  if (in_place) {
    for (const std::size_t node : changed_) reserve_scratch(node, executor);
  } else {
    for (std::size_t i = 0; i < nodes_.size(); ++i) reserve_scratch(i, executor);
    split_into_parts();
  }
  refresh_those_without_state();
  for (const std::size_t node : changed_) is_changed_[node] = false;
  changed_.clear();
  has_only_new_values_ = true;
  schedule_version_ = schedule_.version();
  is_built_ = true;
}

void Lowering::prepare(const GetExecutor& executor) {
  if (!is_built_ || !changed_.empty()) catch_up(executor);
  if (const std::shared_ptr<Job> job = optimization_.take_finished()) {
    finish(*job);
    optimization_.log_messages_of(*job);
  }
}

void Lowering::replay(Part& part, command::Executor& executor) {
  memory::Ledger* ledger = executor.timeline().ledger();
  if (part.is_graph) {
    const auto work = [&] { replay_graph(part, executor); };
    if (ledger == nullptr) return work();
    const std::vector<memory::Use> uses =
        uses_of(nodes_.subspan(part.first, part.end - part.first));
    // Otherwise only some of its calls may be lost.
    if (ledger->wait_and_clear(uses, "replay")) return ledger->run(uses, "replay", work);
  }
  for (std::size_t node = part.first; node < part.end; ++node) executor.run(nodes_[node].command);
}

void Lowering::replay_graph(Part& part, command::Executor& executor) {
  const SharedState::Turns turns = part.state.take(nodes_, executor.timeline(), part.stale);
  if (!part.is_stale()) return executor.queue().replay(*part.graph);
  ++changes_;
  refresh(part);
  // That may have made textures.
  executor.step(belongings_.touches(), "replay", [&] { executor.queue().replay(*part.graph); });
}

void Lowering::replay(command::Executor& executor) {
  if (memory::Ledger* ledger = executor.timeline().ledger()) {
    ledger->check(uses_of(nodes_), "replay");
  }
  const auto run_parts = [&] {
    for (Part& part : parts_) replay(part, executor);
  };
  executor.step(schedule_.touches(), "replay",
                [&] { executor.step(belongings_.touches(), "replay", run_parts); });
  if (optimization_.is_due_after_replay() && std::ranges::any_of(parts_, &Part::wants_plan)) {
    optimization_.start_in_background(make_job());
  }
}

}  // namespace kerndock::graph
