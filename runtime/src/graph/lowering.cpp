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

void Lowering::reserve_scratch(std::span<const Node> nodes, std::size_t index,
                               command::Executor& executor) {
  const command::Command& command = nodes[index].command;
  if (command.effects().scratch_bytes != 0 && goes_in_a_graph(nodes[index], executor.device())) {
    belongings_.reserve_scratch(index, command, executor);
  }
}

void Lowering::refresh(Part& part, std::span<Node> nodes, const Dependencies& dependencies,
                       memory::Pool& pool) {
  const auto emit = [&](std::size_t step, backend::Sink& sink) {
    belongings_.emit(part.first + step, nodes[part.first + step].command, pool, sink);
  };
  // Should anything here throw, the next replay builds it anew.
  std::unique_ptr<backend::DeviceGraph> graph = std::move(part.graph);
  for (std::size_t& node : part.stale) node -= part.first;
  if (!graph || !graph->update(part.stale, std::cref(emit))) {
    // The stream itself puts it after the parts before.
    Dependencies after(part.end - part.first);
    for (std::size_t node = part.first; node < part.end; ++node) {
      for (const std::size_t earlier : dependencies[node]) {
        if (earlier >= part.first) after[node - part.first].push_back(earlier - part.first);
      }
    }
    graph = pool.device().make_graph(after, std::cref(emit));
  }
  part.stale.clear();
  part.graph = std::move(graph);
}

void Lowering::split_into_parts(std::span<Node> nodes, const backend::Device& device) {
  parts_.clear();
  for (std::size_t first = 0; first < nodes.size(); first = parts_.back().end) {
    Part& part = parts_.emplace_back(Part{first, first, goes_in_a_graph(nodes[first], device)});
    while (part.end < nodes.size() && goes_in_a_graph(nodes[part.end], device) == part.is_graph &&
           (!part.is_graph || part.state.add(part.end, nodes[part.end]))) {
      ++part.end;
    }
  }
}

/// Returns false if the changes call for other parts.
bool Lowering::mark_stale(std::span<const Node> nodes) {
  if (!std::ranges::is_sorted(changed_)) std::ranges::sort(changed_);
  auto part = parts_.begin();
  for (const std::size_t node : changed_) {
    while (part->end <= node) ++part;
    if (!part->is_graph) continue;
    if (!part->state.empty() && !part->state.still_suits(nodes[node])) return false;
    part->stale.push_back(node);
  }
  return true;
}

void Lowering::prepare(std::span<Node> nodes, Schedule& schedule, command::Executor& executor) {
  if (is_built_ && changed_.empty()) return;
  const Dependencies& dependencies = schedule.dependencies();
  memory::Pool& pool = *executor.timeline().pool();
  // Should anything here throw, the next replay starts afresh.
  const bool in_place = std::exchange(is_built_, false) &&
                        schedule_version_ == schedule.version() && mark_stale(nodes);
  if (in_place) {
    for (const std::size_t node : changed_) reserve_scratch(nodes, node, executor);
  } else {
    for (std::size_t i = 0; i < nodes.size(); ++i) reserve_scratch(nodes, i, executor);
    split_into_parts(nodes, pool.device());
  }
  for (Part& part : parts_) {
    if (part.is_graph && part.state.empty() && part.is_stale()) {
      refresh(part, nodes, dependencies, pool);
    }
  }
  for (const std::size_t node : changed_) is_changed_[node] = false;
  changed_.clear();
  schedule_version_ = schedule.version();
  is_built_ = true;
}

void Lowering::replay(Part& part, std::span<Node> nodes, Schedule& schedule,
                      command::Executor& executor) {
  memory::Ledger* ledger = executor.timeline().ledger();
  if (part.is_graph) {
    const auto work = [&] { replay_graph(part, nodes, schedule, executor); };
    if (ledger == nullptr) return work();
    const std::vector<memory::Use> uses = uses_of(nodes.subspan(part.first, part.end - part.first));
    // Otherwise only some of its calls may be lost.
    if (ledger->wait_and_clear(uses, "replay")) return ledger->run(uses, "replay", work);
  }
  for (std::size_t node = part.first; node < part.end; ++node) executor.run(nodes[node].command);
}

void Lowering::replay_graph(Part& part, std::span<Node> nodes, Schedule& schedule,
                            command::Executor& executor) {
  const SharedState::Turns turns = part.state.take(nodes, executor.timeline(), part.stale);
  if (!part.is_stale()) return executor.queue().replay(*part.graph);
  refresh(part, nodes, schedule.dependencies(), *executor.timeline().pool());
  // That may have made textures.
  executor.step(belongings_.touches(), "replay", [&] { executor.queue().replay(*part.graph); });
}

void Lowering::replay(std::span<Node> nodes, Schedule& schedule, command::Executor& executor) {
  if (memory::Ledger* ledger = executor.timeline().ledger()) {
    ledger->check(uses_of(nodes), "replay");
  }
  const auto run_parts = [&] {
    for (Part& part : parts_) replay(part, nodes, schedule, executor);
  };
  executor.step(schedule.touches(), "replay",
                [&] { executor.step(belongings_.touches(), "replay", run_parts); });
}

}  // namespace kerndock::graph
