// Graphs that another library makes, runs and destroys, with our calls in them.

#include <cuda.h>

#include <chrono>
#include <thread>

#include "conformance/other_library.hpp"

namespace kerndock::test {
namespace {

/// Enough to be summed by many blocks, which need scratch.
constexpr std::size_t count = 100'000;

TEST_CASE_FIXTURE(WithTheirStream, "a call with scratch may be the body of their loop or branch") {
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> x = stream.upload(Floats(count, 1));
  // With nothing to change its condition, the loop must be one that never starts.
  CUgraphConditionalNodeType type = CU_GRAPH_COND_TYPE_IF;
  SUBCASE("a branch") {}
  SUBCASE("a loop") { type = CU_GRAPH_COND_TYPE_WHILE; }
  const unsigned turns = type == CU_GRAPH_COND_TYPE_IF ? 1 : 0;
  const Buffer<float> total = stream.upload(Floats{0});
  CUgraph graph = nullptr;
  CUgraphNodeParams node{};
  node.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  node.conditional = {0, type, 1, nullptr, nullptr};
  call_driver("cuCtxGetCurrent", &node.conditional.ctx);
  call_driver("cuGraphCreate", &graph, 0U);
  call_driver("cuGraphConditionalHandleCreate", &node.conditional.handle, graph,
              node.conditional.ctx, turns, unsigned{CU_GRAPH_COND_ASSIGN_DEFAULT});
  CUgraphNode added = nullptr;
  call_driver("cuGraphAddNode_v2", &added, graph, nullptr, nullptr, std::size_t{0}, &node);

  CUgraph body = node.conditional.phGraph_out[0];
  call_driver("cuStreamBeginCaptureToGraph", theirs, body, nullptr, nullptr, std::size_t{0},
              CU_STREAM_CAPTURE_MODE_GLOBAL);
  adopted.dispatch("sum", x, total);
  call_driver("cuStreamEndCapture", theirs, &body);

  CUgraphExec executable = nullptr;
  call_driver("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  call_driver("cuGraphDestroy", graph);
  const std::uint64_t reserved = runtime.memory().reserved;
  runtime.trim_memory();
  CHECK(runtime.memory().reserved == reserved);
  for (int i = 0; i < 2; ++i) call_driver("cuGraphLaunch", executable, theirs);
  CHECK(stream.download(total) == Floats{static_cast<float>(turns * count)});
  call_driver("cuGraphExecDestroy", executable);
}

TEST_CASE_FIXTURE(WithTheirStream, "scratch outlasts a graph that is destroyed before it has run") {
  constexpr std::size_t large = 16 << 20;
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<int> x = adopted.upload(Ints(large, 1));
  const Buffer<int> out = adopted.allocate<int>(large);
  const Buffer<unsigned> unrelated = adopted.allocate<unsigned>(1);
  void* graph = capture([&] { adopted.dispatch("through_scratch", x, out); });
  adopted.dispatch("slow_fill", unrelated, 1, 100'000'000);
  const Event slow = adopted.event();
  call_driver("cuGraphLaunch", graph, theirs);
  call_driver("cuGraphExecDestroy", graph);

  // If the scratch had been freed, this would take its place, and the graph would clear it.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const Buffer<int> next = stream.allocate<int>(2 * large);
  stream.fill(next, 7);
  stream.synchronize();
  MESSAGE("the graph was still queued: ", !slow.ready());
  adopted.synchronize();
  CHECK((stream.download(next) == Ints(2 * large, 7)));
}

TEST_CASE_FIXTURE(WithTheirStream, "their graph keeps an instance's state, and doesn't clear it") {
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> x = adopted.upload(Floats{1, 2});
  const Buffer<float> out = adopted.allocate<float>(2);
  Kernel kernel = runtime.kernel("trail").instance();
  void* graph = capture([&] {
    adopted.dispatch(kernel, x, out, arg("rows", 1));
    CHECK_REFUSED(adopted.dispatch(kernel, x, out, arg("rows", 2)), not_recordable, "history");
  });
  adopted.dispatch(kernel, x, out, arg("rows", 1));
  call_driver("cuGraphLaunch", graph, theirs);
  CHECK(adopted.download(out) == Floats{2, 4});
  kernel = {};
  const Buffer<float> in_its_place = adopted.upload(Floats{9, 9});
  call_driver("cuGraphLaunch", graph, theirs);
  CHECK(adopted.download(out) == Floats{3, 6});
  CHECK(adopted.download(in_its_place) == Floats{9, 9});
  call_driver("cuGraphExecDestroy", graph);
}

TEST_CASE_FIXTURE(WithTheirStream, "a whole runtime may end while they capture") {
  auto ending = std::make_unique<OnDevice>();
  Buffer<float> x = ending->stream.upload(Floats(count, 1));
  Buffer<float> total = ending->stream.allocate<float>(1);
  Graph graph = ending->stream.record([&] { ending->stream.dispatch("sum", x, total); });
  ending->stream.replay(graph);

  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> y = adopted.upload(Floats{1});
  void* doubling = capture([&] {
    adopted.dispatch("saxpy", 1.0F, y, y, y);
    ending.reset();
    graph = {};
    x = total = {};
    adopted.dispatch("saxpy", 1.0F, y, y, y);
  });
  call_driver("cuGraphLaunch", doubling, theirs);
  CHECK(adopted.download(y) == Floats{4});
}

TEST_CASE_FIXTURE(WithTheirStream,
                  "what an old graph kept of a runtime may end while they capture") {
  Stream adopted = runtime.adopt_stream(theirs);
  const Buffer<float> y = adopted.upload(Floats{1});
  auto spare = std::make_unique<Stream>(runtime.stream());
  void* old_graph = nullptr;
  {
    const OnDevice ending;
    Stream visiting = ending.runtime.adopt_stream(theirs);
    const Buffer<float> x = visiting.upload(Floats(count, 1));
    const Buffer<float> total = visiting.allocate<float>(1);
    old_graph = capture([&] { visiting.dispatch("sum", x, total); });
  }
  call_driver("cuGraphExecDestroy", old_graph);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // The driver tells us from a thread.

  void* doubling = capture([&] {
    spare.reset();
    adopted.dispatch("saxpy", 1.0F, y, y, y);
  });
  call_driver("cuGraphLaunch", doubling, theirs);
  CHECK(adopted.download(y) == Floats{2});
}

}  // namespace
}  // namespace kerndock::test
