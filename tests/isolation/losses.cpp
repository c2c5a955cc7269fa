// What is lost with a worker, what is not, and how it is made good.

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

struct WithLoss : Isolating {
  WithLoss() {
    stream.dispatch("stray", lost);
    CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  }

  Buffer<float> lost = filled(0, 6);
  Buffer<float> whole = filled(1, 6);
};

TEST_CASE_FIXTURE(WithLoss, "nothing reads a lost buffer, and a refusal loses nothing more") {
  CHECK_REFUSED(stream.dispatch("scale", lost, whole), data_lost, "faulty.scale: x can't be read");
  CHECK_REFUSED(stream.dispatch("saxpy", 1, whole, lost, whole), data_lost, "y can't be read");
  CHECK_REFUSED(stream.dispatch("bump", lost), data_lost, "faulty.stray");
  CHECK_REFUSED(stream.copy(lost, whole), data_lost, "the source");
  CHECK_REFUSED(stream.claim(lost), data_lost, "claim");
  CHECK_REFUSED(runtime.stream().download(lost.slice(5, 1)), data_lost, "download");
  const Graph graph = stream.record([&] {
    stream.dispatch("bump", whole);
    stream.dispatch("saxpy", 1, lost, lost, whole);
  });
  CHECK_REFUSED(stream.replay(graph), data_lost, "replay");
  CHECK(stream.download(whole) == Floats(6, 1));
}

TEST_CASE_FIXTURE(WithLoss, "any whole write makes it good") {
  SUBCASE("an upload") { stream.upload(Floats(6, 2), lost); }
  SUBCASE("a fill") { stream.fill(lost, 2.0F); }
  SUBCASE("a copy") { stream.copy(filled(2, 6), lost); }
  SUBCASE("an isolated call") { stream.dispatch("set", 2, lost); }
  SUBCASE("a trusted call") { stream.dispatch("saxpy", 1, whole, whole, lost); }
  SUBCASE("a replay that then reads it") {
    stream.replay(stream.record([&] {
      stream.fill(lost, 1.0F);
      stream.dispatch("saxpy", 1, lost, lost, lost);
    }));
  }
  SUBCASE("a replay that writes it in parts, and then reads it") {
    stream.replay(stream.record([&] {
      stream.fill(lost.slice(3, 3), 1.0F);
      stream.fill(lost.slice(0, 3), 1.0F);
      stream.dispatch("bump", lost);
    }));
  }
  CHECK(stream.download(lost) == Floats(6, 2));
}

TEST_CASE_FIXTURE(Isolating, "a replay loses only those of its trusted calls that read a loss") {
  const auto spoilt = filled(0);
  const auto next = filled(0);
  const auto counted = filled(1);
  const Graph graph = stream.record([&] {
    stream.dispatch("saxpy", 1, spoilt, spoilt, next);
    stream.dispatch("saxpy", 1, counted, counted, counted);
  });
  stream.dispatch("stray", spoilt);
  stream.replay(graph);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  CHECK_REFUSED(stream.download(next), data_lost, "");
  CHECK(stream.download(counted) == Floats(3, 2));
}

TEST_CASE_FIXTURE(Isolating,
                  "a barrier loses the whole allocation, and is lost with any earlier call") {
  const auto all = filled(1, 6);
  stream.dispatch("stray_barrier", all.slice(0, 1));
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray_barrier", "");
  CHECK_REFUSED(stream.download(all.slice(5, 1)), data_lost, "");

  runtime.add_source(R"(
    plugin = { name = "trusted", version = "1" }
    [kernels.peek]
    source = "peek.cu"
    params = ["u64 address", "out f32 out[1]"]
    threads = 1
    barrier = true)",
                     {{"peek.cu",
                       "__global__ void peek(unsigned long long address, float* out) {\n"
                       "  *out = *(const float*)address;\n}"}});
  const auto out = filled(0, 1);
  const auto peek = [&] {
    stream.dispatch("peek", reinterpret_cast<std::uint64_t>(all.data()), out);
  };
  stream.dispatch("stray", all);
  peek();
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  CHECK_REFUSED(stream.download(out), data_lost, "faulty.stray");
  stream.dispatch("set", 8, all);
  peek();
  CHECK(stream.download(out) == Floats{8});
}

TEST_CASE_FIXTURE(WithLoss, "a part is made good alone") {
  stream.fill(lost.slice(2, 2), 5.0F);
  CHECK(stream.download(lost.slice(2, 2)) == Floats(2, 5));
  CHECK_REFUSED(stream.download(lost.slice(1, 2)), data_lost, "");
  CHECK_REFUSED(stream.download(lost.slice(3, 2)), data_lost, "");
  stream.dispatch("set_rows", 4, lost.strided({2, 2}, {4, 1}));
  CHECK_REFUSED(stream.download(lost), data_lost, "");
  stream.dispatch("set", 4, lost.slice(0, 2));
  stream.dispatch("set", 4, lost.slice(4, 2));
  CHECK(stream.download(lost) == Floats{4, 4, 5, 5, 4, 4});
}

TEST_CASE_FIXTURE(
    Isolating,
    "only the slice that was written is lost, and a view is made good by the same view") {
  const auto all = filled(1, 12);
  const auto view = all.slice(4, 8).strided({2, 2}, {4, 1});
  stream.dispatch("stray", all.slice(0, 2));
  stream.dispatch("set_rows", 2, view);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  CHECK(stream.download(all.slice(2, 2)) == Floats(2, 1));
  CHECK_REFUSED(stream.download(all.slice(4, 8)), data_lost, "");
  stream.dispatch("set_rows", 2, view);
  CHECK(stream.download(all.slice(4, 8)) == Floats{2, 2, 1, 1, 2, 2, 1, 1});
}

TEST_CASE_FIXTURE(Isolating,
                  "trusted work that depends on a lost call is lost with it, and no other") {
  Stream other = runtime.stream();
  const auto ones = filled(1);
  const auto spoilt = filled(0);
  const auto next = filled(0);
  const auto elsewhere = filled(0);
  const auto unrelated = filled(0);
  stream.dispatch("stray", spoilt);
  stream.dispatch("saxpy", 1, spoilt, ones, next);
  stream.dispatch("saxpy", 1, ones, ones, unrelated);
  other.dispatch("saxpy", 1, next, ones, elsewhere);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  CHECK_BLAMES(other.synchronize(), data_lost, "faulty.stray", "");
  CHECK_REFUSED(stream.download(next), data_lost, "");
  CHECK_REFUSED(stream.download(elsewhere), data_lost, "");
  CHECK(stream.download(unrelated) == Floats(3, 2));
  CHECK(stream.download(ones) == Floats(3, 1));
}

TEST_CASE_FIXTURE(Isolating,
                  "a stream that nobody waits for goes on, once its reader has been told") {
  Stream reader = runtime.stream();
  const auto out = filled(0);
  stream.dispatch("stray", out);
  CHECK_BLAMES(reader.download(out), data_lost, "faulty.stray", "");
  stream.dispatch("set", 4, out);
  CHECK(reader.download(out) == Floats(3, 4));
}

TEST_CASE_FIXTURE(Isolating,
                  "a replay's calls are blamed and lost one by one, and it can be replayed again") {
  const auto first = filled(0, 1);
  const auto counted = filled(0, 1);
  const auto last = filled(0, 1);
  Graph graph = stream.record([&] {
    stream.dispatch("bump", first);
    stream.dispatch("count", counted, true);
    stream.dispatch("saxpy", 2, counted, first, last);
  });
  stream.replay(graph);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.count", "");
  CHECK(stream.download(first) == Floats{1});
  CHECK_REFUSED(stream.download(last), data_lost, "");
  graph.set(1, arg("strays", false));
  stream.replay(graph);
  CHECK(stream.download(last) == Floats{4});
}

TEST_CASE_FIXTURE(Isolating,
                  "globals that the host set are set again, even by a write that was lost") {
  const auto out = filled(0);
  stream.set_global("gain", Floats{3});
  std::ignore = crash();
  stream.dispatch("scale", filled(2), out);
  CHECK(stream.download(out) == Floats(3, 6));
  stream.dispatch("stray", out);
  stream.set_global("gain", Floats{5});
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  stream.dispatch("scale", filled(2), out);
  CHECK(stream.download(out) == Floats(3, 10));
}

TEST_CASE_FIXTURE(Isolating,
                  "state that was lost starts again from zeros, and other state goes on") {
  const auto out = filled(0, 1);
  const Kernel spared = runtime.kernel("count").instance();
  const auto result_of = [&](const auto& kernel, const auto&... more) {
    stream.dispatch(kernel, out, more...);
    return stream.download(out).at(0);
  };
  for (const float expected : {1, 2}) {
    CHECK(result_of("count", false) == expected);
    CHECK(result_of(spared, false) == expected);
    CHECK(result_of("tally") == expected);
  }
  CHECK_BLAMES(result_of("count", true), kernel_failed, "faulty.count", "");
  for (const float expected : {1, 2}) {
    CHECK(result_of("count", false) == expected);
    CHECK(result_of(spared, false) == 2 + expected);
    CHECK(result_of("tally") == expected);
  }
}

TEST_CASE_FIXTURE(Isolating, "lost state is not used from zeros before anyone has been told") {
  Stream other = runtime.stream();
  const auto out = filled(0, 1);
  other.dispatch("count", out, false);
  stream.dispatch("count", filled(0, 1), true);
  REQUIRE(comes_true([&] { return runtime.health().restarts == 1; }));
  other.dispatch("count", out, false);
  CHECK_BLAMES(other.download(out), data_lost, "faulty.count", "");
  other.dispatch("count", out, false);
  CHECK(other.download(out) == Floats{1});
}

}  // namespace
}  // namespace kerndock::test
