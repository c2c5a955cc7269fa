// A graph's handle, and a stream's recording and replaying.

#include "kerndock/graph.hpp"

#include "base/fail.hpp"
#include "core/stream_state.hpp"
#include "graph/graph_state.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {
namespace {

void replay_on(StreamState& stream, GraphState& graph) {
  if (&stream.executor().device() != &graph.device()) {
    fail(Code::bad_argument, "replay: the graph was recorded on {}, but the stream is on {}{}",
         graph.device().info().name, stream.device().name,
         stream.context() == graph.runtime() ? "" : ", of another runtime");
  }
  if (stream.recording() != nullptr) {
    graph.for_each_node([&](const graph::Node& node) { stream.recording()->push_back(node); });
  } else if (stream.timeline().is_captured()) {
    graph.for_each_node([&](graph::Node& node) {
      if (node.plugin) stream.context()->registry.keep(node.plugin);
      if (node.linkage) stream.context()->registry.keep(node.linkage);
      stream.executor().run(node.command);
    });
  } else {
    graph.replay(stream.executor());
  }
}

std::span<const std::size_t> calls_of(const GraphState& graph, std::string_view kernel) {
  const Context& context = *static_cast<const Context*>(graph.runtime().get());
  for (const std::string_view name : {context.registry.resolve_alias(kernel), kernel}) {
    if (const auto calls = graph.calls_of(name); !calls.empty()) return calls;
  }
  fail(Code::not_found, "the graph has no call of '{}'", kernel);
}

/// For what a graph must do with no stream at hand. It opens one only if that takes memory.
graph::Lowering::GetExecutor spare_executor(const GraphState& graph) {
  return [&graph, stream = std::shared_ptr<StreamState>()]() mutable -> command::Executor& {
    if (!stream) {
      stream = std::make_shared<StreamState>(std::static_pointer_cast<Context>(graph.runtime()),
                                             StreamOptions{.device = graph.device().info().name});
    }
    return stream->executor();
  };
}

template <class Answer>
Answer ask_report(GraphState& graph, Answer (graph::Report::*question)() const) {
  Answer answer{};
  graph.report(spare_executor(graph),
               [&](const graph::Report& report) { answer = (report.*question)(); });
  return answer;
}

/// Its name, and on a line each, its steps'.
std::string label_of(const command::Command& command) {
  std::string label(command.name());
  if (command.kernel() == nullptr) return label;
  for (const schema::Step& step : command.kernel()->schema.signatures.front().steps) {
    label.append("\\n").append(step.callee);
  }
  return label;
}

}  // namespace

Graph Stream::record(const std::function<void()>& calls) { return make_graph(calls, false); }

Graph Stream::record_in_order(const std::function<void()>& calls) {
  return make_graph(calls, true);
}

Graph Stream::make_graph(const std::function<void()>& calls, bool in_order) {
  Graph graph;
  graph.state_ =
      std::make_shared<GraphState>(state().context(), state().record(calls), state().executor(),
                                   state().context()->graph_compiler, in_order);
  return graph;
}

void Stream::replay(const Graph& graph) {
  const auto work = [&] { replay_on(state(), graph.state()); };
  state().observe("(graph)", std::cref(work));
}

GraphState& Graph::state() const {
  if (!state_) fail(Code::bad_argument, "this Graph is empty; get one from Stream::record");
  return *state_;
}

std::size_t Graph::size() const { return state().size(); }

void Graph::set_list(std::size_t call, std::span<const Argument> values) {
  state().set(call, values);
}

void Graph::set_list(std::string_view kernel, std::span<const Argument> values) {
  state().set(calls_of(state(), kernel), values);
}

Kernel Graph::kernel(std::size_t call) const {
  state().check_has_call(call);
  registry::KernelEntry* entry = nullptr;
  std::shared_ptr<memory::Instance> instance;
  state().look([&](std::span<const graph::Node> nodes, const graph::Dependencies& /*all*/) {
    entry = nodes[call].command.kernel();
    instance = nodes[call].instance;
  });
  if (entry == nullptr) return {};
  const auto context = std::static_pointer_cast<Context>(state().runtime());
  return {context, context->registry.make_hosts_slot(*entry), std::move(instance)};
}

Kernel Graph::kernel(std::string_view name) const {
  return kernel(calls_of(state(), name).front());
}

void Graph::replace(const AnyBuffer& old, const AnyBuffer& replacement) {
  state().replace(Argument::device(old), Argument::device(replacement));
}

std::vector<std::size_t> Graph::dependencies(std::size_t call) const {
  state().check_has_call(call);
  std::vector<std::size_t> earlier;
  state().look([&](std::span<const graph::Node> /*nodes*/, const graph::Dependencies& all) {
    earlier = all[call];
  });
  return earlier;
}

void Graph::optimize() { state().optimize(spare_executor(state())); }

std::size_t Graph::launches() const { return ask_report(state(), &graph::Report::launches); }

std::string Graph::explain() const { return ask_report(state(), &graph::Report::explanation); }

// A name holds only letters, digits and `_-.`, so none needs escaping.
std::string Graph::to_graphviz() const {
  std::string dot = "digraph kerndock {\n  node [shape=box];\n";
  state().look([&](std::span<const graph::Node> nodes, const graph::Dependencies& dependencies) {
    for (std::size_t call = 0; call < nodes.size(); ++call) {
      const command::Command& command = nodes[call].command;
      dot += text("  n{0} [label=\"{0}: {1}\"{2}];\n", call, label_of(command),
                  command.effects().is_barrier ? ", style=bold" : "");
      for (const std::size_t earlier : dependencies[call]) {
        dot += text("  n{} -> n{};\n", earlier, call);
      }
    }
  });
  const std::vector<graph::Report::Joint> joints = ask_report(state(), &graph::Report::joints);
  for (std::size_t i = 0; i < joints.size(); ++i) {
    dot += text("  subgraph cluster_{} {{ label=\"{}\";", i, joints[i].passes);
    for (const std::size_t call : joints[i].calls) dot += text(" n{};", call);
    dot += " }\n";
  }
  return dot + "}\n";
}

}  // namespace kerndock
