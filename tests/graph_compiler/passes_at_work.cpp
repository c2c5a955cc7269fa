// What each pass takes in and what it leaves alone, and that the bits stay the same.

#include "graph_compiler/rig.hpp"

namespace kerndock::test {
namespace {

/// Each kernel reads what the one before it wrote, in the next of three buffers.
Calls chain(const Rig& rig, std::size_t count, const std::vector<std::string>& kernels) {
  return [&rig, count, kernels](Stream& on) {
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      on.dispatch(kernels[i], 0.7F, rig.part(i % 3, count), rig.part((i + 1) % 3, count));
    }
  };
}

TEST_CASE_FIXTURE(Rig, "pointwise calls are one launch, and no product is contracted across them") {
  const std::vector<std::string> kernels{"chains.scale", "chains.shift", "chains.wave",
                                         "chains.raise", "chains.look_up"};
  CHECK_MENTIONS(check_optimized(1, chain(*this, 1000, kernels)),
                 "0: chains.scale: fused (calls 0 to 4), with 3 buffers in registers");
  CHECK_MENTIONS(optimized(chain(*this, 1000, kernels)).to_graphviz(),
                 "subgraph cluster_0 { label=\"fused\"; n0; n1; n2; n3; n4; }");
  CHECK(compilations() == 1);
}

TEST_CASE_FIXTURE(Rig, "a root of what a short path would know is left to the GPU") {
  CHECK_MENTIONS(check_optimized(1, chain(*this, 1001, {"chains.by_count", "chains.quads"})),
                 "through memory");
}

TEST_CASE_FIXTURE(Rig, "fusing spans plugins and prebuilt PTX") {
  check_optimized(1, [&](Stream& on) {
    on.dispatch("chains.scale", 0.3F, part(0, 700), part(1, 700));
    on.dispatch("vector_add", part(0, 700), part(1, 700), part(2, 700));
    on.dispatch("chains.gain", 0.3F, part(3, 5), part(2, 700));
  });
}

TEST_CASE_FIXTURE(Rig, "saxpy is fused at every alignment and length") {
  const auto calls = [&](std::size_t count, std::size_t offset) {
    return [=, this](Stream& on) {
      const Buffer<float> y = part(1, count, offset);
      on.dispatch("saxpy", 0.3F, part(0, count), y, y);
      on.dispatch("chains.quads", 0.3F, y, part(2, count));
      on.dispatch("saxpy", 0.6F, part(2, count), y, y);
    };
  };
  for (const std::size_t count : {3, 1024, 2051}) check_optimized(1, calls(count, 0));
  check_optimized(1, calls(2051, 1));
}

TEST_CASE_FIXTURE(Rig, "a thread may have several runs, or none") {
  for (const std::size_t count : {300, 2000}) {
    check_optimized(1, chain(*this, count, {"chains.stride", "chains.stride"}));
  }
}

TEST_CASE_FIXTURE(Rig, "bytes, halves and doubles pass through registers, beside a struct") {
  const Buffer<std::int8_t> bytes = part(1, 250).as<std::int8_t>().slice(0, 999);
  const Buffer<Half> halves = part(2, 500).as<Half>().slice(0, 999);
  const auto calls = [&](Stream& on) {
    on.dispatch("chains.narrow", part(0, 999), bytes, halves);
    on.dispatch("chains.widen", 0.1, bytes, halves, part(3, 1998).as<double>());
  };
  CHECK_MENTIONS(check_optimized(1, calls), "with 4 buffers in registers");
}

TEST_CASE_FIXTURE(Rig, "calls that don't share memory thread for thread are not fused") {
  const auto after_scale = [&](const char* kernel, const Buffer<float>& x,
                               const Buffer<float>& out) {
    return [=, this](Stream& on) {
      on.dispatch("chains.scale", 0.3F, part(0, 1000), part(1, 1000));
      on.dispatch(kernel, 0.3F, x, out);
    };
  };
  const char* crossing = "share memory that is written, but not thread for thread";
  CHECK_MENTIONS(check_optimized(2, after_scale("chains.shift", part(1, 1000, 1), part(2, 1000))),
                 crossing);
  CHECK_MENTIONS(check_optimized(2, after_scale("chains.shift", part(2, 1000), part(0, 1000, 4))),
                 crossing);
  CHECK_MENTIONS(check_optimized(2, after_scale("chains.gain", part(1, 1000), part(2, 1000))),
                 crossing);
  CHECK_MENTIONS(check_optimized(2, after_scale("chains.quads", part(1, 1000), part(2, 1000))),
                 "its grid is 1, and its neighbour's is 4");
  CHECK_MENTIONS(check_optimized(2, after_scale("chains.reverse", part(1, 1000), part(2, 1000))),
                 "1: chains.reverse: overlapped; can't fuse: its schema doesn't say pointwise; "
                 "can't merge: it has 4 blocks");
}

TEST_CASE_FIXTURE(Rig, "single blocks are merged, with their returns and their shared memory") {
  const Calls calls = chain(*this, 200,
                            {"chains.reverse", "chains.centre", "chains.scale", "chains.shift",
                             "chains.rotate", "chains.centre", "chains.reverse"});
  CHECK_MENTIONS(check_optimized(1, calls), "1: chains.centre: merged (calls 0 to 6)",
                 "2: chains.scale: fused (calls 2 and 3)");
}

TEST_CASE_FIXTURE(Rig, "a shared array may be read by vectors behind another's scalar") {
  check_optimized(1, chain(*this, 200, {"chains.less_first", "chains.by_vectors"}));
}

TEST_CASE_FIXTURE(Rig, "a kernel that counts on its threads' returning is not merged") {
  CHECK_MENTIONS(check_optimized(2, chain(*this, 200, {"chains.leave_early", "chains.reverse"})),
                 "can't merge: some of its threads may return while others wait for them");
}

TEST_CASE_FIXTURE(Rig, "nothing is joined across a clear, a fill or a copy") {
  CHECK_MENTIONS(check_optimized(2, chain(*this, 200, {"chains.reverse", "chains.tally"})),
                 "can't overlap: it follows work that is not an ordinary launch");
  CHECK_MENTIONS(check_optimized(4,
                                 [&](Stream& on) {
                                   on.dispatch("chains.scale", 0.3F, part(0, 200), part(1, 200));
                                   on.fill(part(1, 100), 2.0F);
                                   on.copy(part(1, 200), part(0, 200));
                                   on.dispatch("chains.shift", 0.3F, part(0, 200), part(1, 200));
                                 }),
                 "1: fill: as recorded: it is no kernel");
}

TEST_CASE_FIXTURE(Rig, "a kernel keeps the global that the host may set") {
  const Calls calls = chain(*this, 200, {"chains.scale", "chains.weigh"});
  CHECK_MENTIONS(check_optimized(2, calls), "it uses the variable weight");
  if (!is_real_gpu) return;
  const Graph graph = optimized(calls);
  stream.set_global("chains.weight", 3.0F);
  check_same(graph, calls);
}

TEST_CASE_FIXTURE(Rig, "steps are fused, and scratch that a later step reads is still written") {
  CHECK_MENTIONS(check_optimized(1, chain(*this, 1000, {"chains.in_steps"})),
                 "0: chains.in_steps, step chains.raise: fused (steps of call 0), with 4 buffers");
  check_optimized(2, chain(*this, 1000, {"chains.round_trip"}));
}

TEST_CASE_FIXTURE(Rig, "state goes on from replay to replay, and from calls between them") {
  const auto results = [&](bool optimizes) {
    const Kernel instance = runtime.kernel("chains.remember").instance();
    const auto calls = [&] {
      stream.dispatch("chains.shift", 0.3F, part(0, 700), part(0, 700));
      stream.dispatch(instance, 0.5F, part(0, 700), part(1, 700));
    };
    reset();
    Graph graph = stream.record(calls);
    for (int round = 0; round < 3; ++round) {
      if (optimizes) graph.optimize();
      optimizes ? stream.replay(graph) : calls();
      // Other extents make it start again, somewhere else.
      stream.dispatch(instance, 0.5F, part(1, round == 1 ? 900 : 700),
                      part(2, round == 1 ? 900 : 700));
    }
    CHECK(graph.launches() == (optimizes ? 1 : 2));
    return bits();
  };
  CHECK((results(true) == results(false)));
}

TEST_CASE_FIXTURE(Rig, "state that had no memory yet comes to be held in registers") {
  const Kernel instance = runtime.kernel("chains.remember").instance();
  const Graph graph = optimized([&](Stream& on) {
    on.dispatch("chains.shift", 0.3F, part(0, 700), part(0, 700));
    on.dispatch(instance, 0.5F, part(0, 700), part(1, 700));
  });
  replay_until(graph, "3 buffers in registers");
}

TEST_CASE_FIXTURE(Rig, "brief calls side by side are joined, and long ones are not") {
  const auto pair_of = [&](const char* kernel) {
    return [=, this](Stream& on) {
      on.dispatch(kernel, 0.3F, part(0, 200), part(1, 200));
      on.dispatch(kernel, 0.6F, part(0, 200), part(2, 200));
    };
  };
  check_optimized(1, pair_of("chains.scale"));
  CHECK_MENTIONS(check_optimized(2, pair_of("chains.centre")), "hold up work that runs beside it");
}

TEST_CASE_FIXTURE(Rig, "a long chain is cut into launches, which share their code") {
  const Buffer<float> x = part(0, 1024);
  const Calls calls = [&](Stream& on) {
    for (int i = 0; i < 3 * 128; ++i) {
      on.dispatch("chains.shift", 0.01F * static_cast<float>(i), x, x);
    }
  };
  const Graph graph = optimized(calls);
  CHECK(graph.launches() == 3);
  CHECK(compilations() == 2);  // The first follows nothing.
  CHECK_MENTIONS(graph.explain(), "128: chains.shift: fused (calls 128 to 255)");
  if (is_real_gpu) check_same(graph, calls);
}

TEST_CASE_FIXTURE(Rig, "a call with no blocks is passed over") {
  CHECK_MENTIONS(check_optimized(1,
                                 [&](Stream& on) {
                                   on.dispatch("chains.scale", 0.3F, part(0, 200), part(1, 200));
                                   on.dispatch("chains.scale", 0.3F, part(1, 0), part(2, 0));
                                   on.dispatch("chains.scale", 0.6F, part(0, 200), part(2, 200));
                                 }),
                 "1: chains.scale: as recorded: it launches nothing");
}

}  // namespace
}  // namespace kerndock::test
