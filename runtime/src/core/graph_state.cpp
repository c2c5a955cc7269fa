#include "core/graph_state.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "core/stream_state.hpp"

namespace kerndock {

std::shared_ptr<GraphState> StreamState::record(const std::function<void()>& calls) {
  check_is_running("record");
  std::vector<Node> nodes;
  recording_ = &nodes;
  try {
    calls();
  } catch (...) {
    recording_ = nullptr;
    throw;
  }
  recording_ = nullptr;
  return std::make_shared<GraphState>(context_, std::move(nodes), *this);
}

GraphState::GraphState(std::shared_ptr<Context> context, std::vector<Node> nodes,
                       StreamState& stream)
    : context_(std::move(context)),
      device_(stream.device()),
      nodes_(std::move(nodes)),
      scratch_(nodes_.size()) {
  for (std::size_t node = 0; node < nodes_.size(); ++node) reserve_scratch(node, stream);
  prepare(stream);
}

void GraphState::replay(StreamState& stream) {
  if (&stream.device() != &device_) {
    fail(Code::bad_argument, "replay: the graph was recorded on {}, but the stream is on {}{}",
         device_.info().name, stream.device().info().name,
         &stream.context() == context_.get() ? "" : ", of another runtime");
  }
  const std::lock_guard lock(mutex_);
  const auto run = [&](std::size_t first, std::size_t end) {
    for (std::size_t node = first; node < end; ++node) nodes_[node].run(stream);
  };
  // Inside another graph, ours or not, its calls become that one's.
  if (stream.recording() != nullptr || stream.queue().is_captured()) return run(0, nodes_.size());

  if (needs_building_ || !changed_.empty()) prepare(stream);
  for (const auto& [allocation, access] : uses_) {
    stream.order(*allocation, access, "replay", "a buffer");
  }
  for (const Part& part : parts_) {
    part.graph ? stream.queue().replay(*part.graph) : run(part.first, part.end);
  }
}

std::size_t GraphState::change(std::size_t first, std::size_t end,
                               const std::function<std::optional<Node>(const Node&)>& change) {
  const std::lock_guard lock(mutex_);
  std::vector<std::pair<std::size_t, Node>> replacements;
  for (std::size_t index = first; index < end; ++index) {
    if (std::optional<Node> node = change(nodes_[index])) {
      replacements.emplace_back(index, std::move(*node));
    }
  }
  for (auto& [index, node] : replacements) {
    needs_plan_ = needs_plan_ || node.footprint() != nodes_[index].footprint();
    needs_uses_ = needs_uses_ || node.uses() != nodes_[index].uses();
    nodes_[index] = std::move(node);
    changed_.insert(index);
  }
  return replacements.size();
}

void GraphState::look(
    const std::function<void(std::span<const Node>, const Dependencies&)>& visit) {
  const std::lock_guard lock(mutex_);
  plan();
  visit(nodes_, dependencies_);
}

void GraphState::plan() {
  if (!needs_plan_) return;
  std::vector<const Footprint*> footprints;
  for (const Node& node : nodes_) footprints.push_back(&node.footprint());
  Dependencies planned = plan_dependencies(footprints);
  needs_building_ = needs_building_ || planned != dependencies_;
  dependencies_ = std::move(planned);
  needs_plan_ = false;
}

void GraphState::prepare(StreamState& stream) {
  plan();
  // Should anything here throw, the next replay starts afresh.
  const bool afresh = std::exchange(needs_building_, true);
  if (afresh) split_into_parts();
  for (const std::size_t node : changed_) reserve_scratch(node, stream);
  for (Part& part : parts_) {
    if (!part.graph) continue;
    if (!afresh && update(part)) continue;
    if (!afresh) part.graph = device_.make_graph();
    build(part);
  }
  if (needs_uses_) list_uses();
  changed_.clear();
  needs_building_ = false;
}

void GraphState::split_into_parts() {
  parts_.clear();
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    const bool can_emit = nodes_[node].can_emit();
    if (node == 0 || can_emit != nodes_[node - 1].can_emit()) {
      parts_.push_back({node, node, can_emit ? device_.make_graph() : nullptr});
    }
    ++parts_.back().end;
  }
}

void GraphState::reserve_scratch(std::size_t node, StreamState& stream) {
  const std::size_t bytes = nodes_[node].scratch_bytes();
  if (!nodes_[node].can_emit() || bytes <= (scratch_[node] ? scratch_[node]->bytes() : 0)) return;
  needs_uses_ = true;
  scratch_[node] = with_context(
      nodes_[node].name(), [&] { return std::make_shared<Allocation>(stream.timeline(), bytes); });
}

void GraphState::list_uses() {
  std::map<Allocation*, Access> strongest;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    for (const auto& [allocation, access] : nodes_[node].uses()) {
      strongest[allocation] = std::max(strongest[allocation], access);
    }
    if (scratch_[node]) strongest[scratch_[node].get()] = Access::write;
  }
  uses_.assign(strongest.begin(), strongest.end());
  needs_uses_ = false;
}

void GraphState::emit(std::size_t node, backend::Sink& sink) const {
  nodes_[node].emit(sink, scratch_[node] ? scratch_[node]->data() : nullptr);
}

// The stream itself puts it after the parts before.
void GraphState::build(Part& part) {
  for (std::size_t node = part.first; node < part.end; ++node) {
    std::vector<std::size_t> after;
    for (const std::size_t earlier : dependencies_[node]) {
      if (earlier >= part.first) after.push_back(earlier - part.first);
    }
    part.graph->add_step(after);
    emit(node, *part.graph);
  }
  std::ignore = part.graph->finish();
}

bool GraphState::update(const Part& part) {
  for (auto at = changed_.lower_bound(part.first); at != changed_.lower_bound(part.end); ++at) {
    part.graph->revisit(*at - part.first);
    emit(*at, *part.graph);
  }
  return part.graph->finish();
}

}  // namespace kerndock
