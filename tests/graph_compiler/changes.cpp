// When a graph is optimized, and what becomes of that as it is changed.

#include <chrono>
#include <thread>

#include "graph_compiler/rig.hpp"

namespace kerndock::test {
namespace {

/// Two calls that can be fused, and their arguments as they are now.
struct Pair : Rig {
  float a = 0.3F;
  Buffer<float> x = part(0, 1000);
  Buffer<float> between = part(1, 1000);
  Buffer<float> read = between;
  Buffer<float> out = part(2, 1000);
  Calls calls = [this](Stream& on) {
    on.dispatch("chains.scale", a, x, between);
    on.dispatch("chains.shift", 0.5F, read, out);
  };
};

TEST_CASE_FIXTURE(Pair, "a graph is optimized in the background, after a few replays") {
  const Graph graph = stream.record([&] { calls(stream); });
  check_same(graph, calls);
  check_same(graph, calls);
  CHECK(compilations() == 0);
  CHECK(graph.launches() == 2);
  CHECK_MENTIONS(graph.explain(),
                 "1: chains.shift: as recorded: the graph has not been optimized yet");
  replay_until(graph, "fused");
  CHECK(graph.launches() == 1);
  check_same(graph, calls);
  CHECK(graph.size() == 2);
  CHECK(graph.dependencies(1) == std::vector<std::size_t>{0});
}

TEST_CASE_FIXTURE(Pair, "other scalars, addresses and lengths compile nothing") {
  Graph graph = optimized(calls);
  const auto check_still_fused = [&](const char* how) {
    CHECK(graph.launches() == 1);
    check_same(graph, calls);
    CHECK_MENTIONS(graph.explain(), how);
  };
  graph.set(0, arg("a", a = -2));
  check_still_fused("in registers");
  graph.replace(between, part(3, 1000, 7));
  between = read = part(3, 1000, 7);
  check_still_fused("in registers");

  x = part(0, 2500), between = read = part(1, 2500), out = part(2, 2500);
  graph.set(0, arg("x", x), arg("out", between));
  graph.set(1, arg("x", read), arg("out", out));
  check_still_fused("in registers");
  for (int i = 0; i < 10; ++i) check_still_fused("in registers");
  CHECK(compilations() == 1);
}

TEST_CASE_FIXTURE(Pair, "buffers that come to lie otherwise go through memory, for a while") {
  Graph graph = optimized(calls);
  // Two of them are one, which the short path was not made for. For one replay, nothing is done.
  graph.set(1, arg("out", out = x));
  check_same(graph, calls);
  CHECK_MENTIONS(graph.explain(), "fused (calls 0 and 1), through memory");
  graph.set(1, arg("out", out = part(2, 1000)));
  for (int i = 0; i < 10; ++i) check_same(graph, calls);
  CHECK_MENTIONS(graph.explain(), "with 3 buffers in registers");
  CHECK(compilations() == 1);

  graph.set(1, arg("out", out = x));
  replay_until(graph, "with 2 buffers in registers");
  check_same(graph, calls);
}

TEST_CASE_FIXTURE(Pair, "after a change that breaks a fusion, the graph runs as it was recorded") {
  Graph graph = optimized(calls);
  check_same(graph, calls);
  graph.set(1, arg("x", read = part(1, 1000, 1)));
  CHECK(graph.launches() == 2);
  CHECK_MENTIONS(graph.explain(), "a change broke what the optimized graph relied on",
                 "thread for thread");
  check_same(graph, calls);

  graph.set(1, arg("x", read = between));
  replay_until(graph, "fused");
  CHECK(graph.launches() == 1);
  check_same(graph, calls);
  CHECK(compilations() == 1);

  graph.set(1, arg("x", read = part(3, 1000)));
  check_same(graph, calls);
  CHECK_MENTIONS(graph.explain(), "what waits for what has changed");
}

TEST_CASE_FIXTURE(Rig, "a merged call that outgrows one block is launched by itself again") {
  std::size_t count = 200;
  const Calls calls = [&](Stream& on) {
    on.dispatch("chains.rotate", 0.3F, part(0, 1000), part(1, 1000));
    on.dispatch("chains.reverse", 0.3F, part(1, count), part(2, count));
  };
  Graph graph = optimized(calls);
  for (const std::size_t next : {256, 257}) {
    count = next;
    graph.set(1, arg("x", part(1, count)), arg("out", part(2, count)));
    check_same(graph, calls);
    CHECK(graph.launches() == (count == 256 ? 1 : 2));
  }
}

TEST_CASE_FIXTURE(Pair, "a refused change leaves an optimized graph as it was") {
  Graph graph = optimized(calls);
  CHECK_REFUSED(graph.set(1, arg("x", part(1, 999))), bad_argument, "999");
  CHECK(graph.launches() == 1);
  check_same(graph, calls);
}

TEST_CASE_FIXTURE(Pair, "an optimized graph can be recorded in another") {
  const Graph inner = optimized(calls);
  const Graph outer = optimized([&](Stream& on) { on.replay(inner); });
  CHECK(outer.launches() == 1);
  check_same(outer, calls);
}

TEST_CASE_FIXTURE(Pair, "another runtime finds the code in the cache") {
  CHECK(optimized(calls).launches() == 1);
  Stream other = Runtime(config()).stream();
  Graph graph = other.record([&] { calls(other); });
  graph.optimize();
  CHECK(graph.launches() == 1);
  CHECK(compilations() == 1);
}

TEST_CASE_FIXTURE(Pair, "a deployment can turn it off") {
  for (const char* key : {"graphs.optimize", "jit.enabled"}) {
    Config off = config();
    off.set(key, "false");
    Stream other = Runtime(off).stream();
    Graph graph = other.record([&] { calls(other); });
    for (int i = 0; i < 5; ++i) other.replay(graph);
    graph.optimize();
    CHECK(graph.launches() == 2);
    CHECK_MENTIONS(graph.explain(), std::string(key) + " is false");
  }
  CHECK(compilations() == 0);
}

TEST_CASE_FIXTURE(Pair, "a graph and its runtime may end while it is being compiled") {
  for (int round = 0; round < 5; ++round) {
    Stream other = Runtime(config()).stream();
    const Graph graph = other.record([&] { calls(other); });
    for (int i = 0; i < 3; ++i) other.replay(graph);
    other.synchronize();
    std::this_thread::sleep_for(std::chrono::milliseconds(round * round));
  }
  CHECK(logged("warn: ") == 0);
}

TEST_CASE_FIXTURE(Rig, "an optimized graph stays on its plugin's version through a reload") {
  const auto write_version = [&](const std::string& step) {
    write("steps/k.ptx", R"(.version 7.0 .target sm_75 .address_size 64
      .visible .entry step(.param .u64 x) {
        .reg .u64 %x; .reg .f32 %value;
        ld.param.u64 %x, [x]; ld.f32 %value, [%x]; add.f32 %value, %value, )" +
                             step + R"(;
        st.f32 [%x], %value; })");
  };
  write_version("1.0");
  write("steps/plugin.toml", R"(plugin = { name = "steps", version = "1" }
      kernels.step = { source = "k.ptx", params = ["inout f32 x[1]"], grid = 1, block = 1 })");
  runtime.add_path(*this / "steps");
  const Buffer<float> x = part(0, 1);
  const Calls twice = [&](Stream& on) {
    for (int i = 0; i < 2; ++i) on.dispatch("steps.step", x);
  };
  const Graph before = optimized(twice);
  Graph late = stream.record([&] { twice(stream); });
  write_version("10.0");
  runtime.reload();
  late.optimize();
  stream.fill(x, 0.0F);
  for (const Graph& graph : {before, late, optimized(twice)}) {
    CHECK(graph.launches() == 1);
    stream.replay(graph);
  }
  CHECK(stream.download(x)[0] == 24);
}

}  // namespace
}  // namespace kerndock::test
