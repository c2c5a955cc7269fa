#include "kerndock/graph.hpp"

#include "base/fail.hpp"
#include "core/graph_state.hpp"
#include "core/stream_state.hpp"
#include "core/transfer.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {
namespace {

void check_has_call(const GraphState& graph, std::size_t call) {
  if (call < graph.size()) return;
  fail(Code::bad_argument, "the graph has {}, so there is no call {}",
       counted(static_cast<std::int64_t>(graph.size()), "call"), call);
}

std::uintptr_t address_of(const Argument& buffer) {
  return reinterpret_cast<std::uintptr_t>(buffer.data);
}

/// The arguments of `node` that lie in the `bytes` of `old`, moved to `replacement`.
std::vector<Argument> moved_arguments(const Node& node, const Argument& old,
                                      const Argument& replacement, std::size_t bytes) {
  std::vector<Argument> moved;
  for (Argument argument : node.arguments()) {
    if (argument.kind != Argument::Kind::device || argument.count == 0) continue;
    const std::uintptr_t start = address_of(argument);
    const std::uintptr_t end =
        start + (argument.layout != nullptr ? argument.layout->reach() : argument.count) *
                    argument.type.size;
    if (end <= address_of(old) || start >= address_of(old) + bytes) continue;
    if (start < address_of(old) || end > address_of(old) + bytes) {
      fail(Code::bad_argument, "replace: only part of {}'s {} lies in the buffer", node.name(),
           argument.name);
    }
    argument.data = writable(replacement.data) + (start - address_of(old));
    argument.allocation = replacement.allocation;
    argument.writable = argument.writable && replacement.writable;
    moved.push_back(argument);
  }
  return moved;
}

}  // namespace

Graph Stream::record(const std::function<void()>& calls) {
  Graph graph;
  graph.state_ = state().record(calls);
  return graph;
}

void Stream::replay(const Graph& graph) {
  const auto work = [&] { graph.state().replay(state()); };
  state().observe("(graph)", std::cref(work));
}

GraphState& Graph::state() const {
  if (!state_) fail(Code::bad_argument, "this Graph is empty; get one from Stream::record");
  return *state_;
}

std::size_t Graph::size() const { return state().size(); }

void Graph::set_list(std::size_t call, std::span<const Argument> values) {
  check_has_call(state(), call);
  state().change(call, call + 1, [&](const Node& node) { return node.with(values); });
}

void Graph::set_list(std::string_view kernel, std::span<const Argument> values) {
  const std::size_t changed = state().change(0, size(), [&](const Node& node) {
    const bool is_its =
        node.name() == kernel || (node.kernel() != nullptr && node.kernel()->schema.name == kernel);
    return is_its ? std::optional(node.with(values)) : std::nullopt;
  });
  if (changed == 0) fail(Code::not_found, "the graph has no call of '{}'", kernel);
}

void Graph::replace(const AnyBuffer& old, const AnyBuffer& replacement) {
  const Argument from = Argument::device(old);
  const Argument to = Argument::device(replacement);
  const std::size_t bytes = check_device_side(from, Access::read, "replace");
  if (check_device_side(to, Access::read, "replace") != bytes || from.type != to.type) {
    fail(Code::bad_argument, "replace: the old buffer has {} {}, but the new one has {} {}",
         from.count, to_string(from.type), to.count, to_string(to.type));
  }
  const std::size_t changed = state().change(0, size(), [&](const Node& node) {
    const std::vector<Argument> moved = moved_arguments(node, from, to, bytes);
    return moved.empty() ? std::nullopt : std::optional(node.with(moved));
  });
  if (changed == 0 && bytes != 0) {
    fail(Code::bad_argument, "replace: no call of the graph uses that buffer");
  }
}

std::vector<std::size_t> Graph::dependencies(std::size_t call) const {
  check_has_call(state(), call);
  std::vector<std::size_t> earlier;
  state().look(
      [&](std::span<const Node> /*nodes*/, const Dependencies& all) { earlier = all[call]; });
  return earlier;
}

// A name holds only letters, digits and `_-.`, so none needs escaping.
std::string Graph::to_graphviz() const {
  std::string dot = "digraph kerndock {\n  node [shape=box];\n";
  state().look([&](std::span<const Node> nodes, const Dependencies& dependencies) {
    for (std::size_t call = 0; call < nodes.size(); ++call) {
      dot += text("  n{0} [label=\"{0}: {1}\"{2}];\n", call, nodes[call].name(),
                  nodes[call].footprint().is_barrier ? ", style=bold" : "");
      for (const std::size_t earlier : dependencies[call]) {
        dot += text("  n{} -> n{};\n", earlier, call);
      }
    }
  });
  return dot + "}\n";
}

}  // namespace kerndock
