#include <optional>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

using Calls = std::vector<std::size_t>;

struct WithBuffers : OnDevice {
  Buffer<float> x = stream.upload(Floats{1, 2, 3, 4});
  Buffer<float> y = stream.upload(Floats(4, 10));
  Buffer<float> z = stream.upload(Floats(4, 100));
};

TEST_CASE_FIXTURE(WithBuffers, "recording runs nothing, and each replay runs it all") {
  float a = 2;
  const Graph graph = stream.record([&] { stream.dispatch("saxpy", a, x, y, y); });
  a = 1000;
  CHECK(stream.download(y) == Floats(4, 10));
  stream.replay(graph);
  runtime.stream().replay(graph);
  CHECK(stream.download(y) == Floats{14, 18, 22, 26});
  stream.replay(stream.record([] {}));
}

TEST_CASE_FIXTURE(WithBuffers, "a call waits only for those that it conflicts with") {
  const Graph graph = stream.record([&] {
    stream.dispatch("saxpy", 1, x, y, y);
    stream.dispatch("saxpy", 1, x.slice(0, 2), z.slice(0, 2), z.slice(0, 2));
    stream.copy(x.slice(2, 2), z.slice(2, 2));
    stream.dispatch("saxpy", 1, y, z, y);
    stream.fill(x, 0);
  });
  CHECK(graph.size() == 5);
  CHECK(graph.dependencies(1) == Calls{});
  CHECK(graph.dependencies(2) == Calls{});
  CHECK(graph.dependencies(3) == Calls{0, 1, 2});
  CHECK(graph.dependencies(4) == Calls{0, 1, 2});
  CHECK_MENTIONS(graph.to_graphviz(), "digraph", "n3 [label=\"3: blas.saxpy\"]", "n2 -> n4;");
  stream.replay(graph);
  CHECK(stream.download(y) == Floats{112, 114, 16, 18});
  CHECK(stream.download(x) == Floats(4, 0));
}

TEST_CASE_FIXTURE(WithBuffers, "a call that may touch anything else is a barrier") {
  const auto is_barrier = [&](const std::function<void()>& call) {
    const Graph graph = stream.record([&] {
      stream.fill(x, 1);
      call();
      stream.fill(y, 1);
    });
    return graph.dependencies(1) == Calls{0} && graph.dependencies(2) == Calls{1};
  };
  struct alignas(16) Settings {
    std::array<char, 32> bytes;
  };
  CHECK(is_barrier([&] { stream.dispatch("fenced"); }));
  CHECK(is_barrier([&] { stream.dispatch("add_twice", z.slice(0, 2), 1, z.slice(2, 2)); }));
  CHECK(
      is_barrier([&] { stream.dispatch("by_struct", 1, Settings{}, stream.allocate<double>(4)); }));
  CHECK(is_barrier([&] { stream.set_global("sdk.weights", Floats(3)); }));
  if (runtime.device() != "cpu") CHECK(is_barrier([&] { stream.dispatch("count_call"); }));
  CHECK_FALSE(is_barrier([&] { stream.dispatch("sum", z.slice(0, 2), z.slice(2, 1)); }));
  CHECK_FALSE(is_barrier([&] {
    stream.dispatch("blur", z.slice(0, 2).reshape({1, 2}), z.slice(2, 2));
  }));
}

TEST_CASE_FIXTURE(WithBuffers,
                  "scratch, zeroing, globals, host functions and other graphs replay") {
  const Buffer<int> numbers = stream.upload(Ints{1, 2, 3});
  const Buffer<int> out = stream.allocate<int>(3);
  Ints direct(3);
  stream.dispatch("through_scratch", numbers, direct);
  const Graph inner = stream.record([&] { stream.dispatch("add_twice", x, 1, y); });
  const Graph graph = stream.record([&] {
    stream.dispatch("through_scratch", numbers, out);
    stream.replay(inner);
    stream.set_global("sdk.weights", Floats{1, 2, 3});
    stream.dispatch("weigh", y.slice(0, 3));
    stream.dispatch("saxpy", 1, x, x, x, 0);
    stream.dispatch("mark_diagonal", z.strided({2, 1}, {2, 1}));
  });
  for (int round = 0; round < 2; ++round) {
    stream.set_global("sdk.weights", Floats(3, 0));
    stream.replay(graph);
    CHECK(stream.download(out) == direct);
    CHECK(stream.download(y) == Floats{3, 8, 15, 6});
    CHECK(stream.download(z) == Floats{1, 100, 0, 100});
  }
}

TEST_CASE_FIXTURE(WithBuffers, "scalars and buffers change between replays") {
  Graph graph = stream.record([&] {
    stream.dispatch("saxpy", 1, x, y, y);
    stream.fill(z, 5);
  });
  stream.replay(graph);
  graph.set(0, arg("a", 2));
  graph.set("fill", arg("value", 7));
  stream.replay(graph);
  CHECK(stream.download(y) == Floats{13, 16, 19, 22});
  CHECK(stream.download(z) == Floats(4, 7));

  const Buffer<float> other = stream.upload(Floats(4, 0));
  graph.replace(y, other);
  stream.replay(graph);
  CHECK(stream.download(other) == Floats{2, 4, 6, 8});
  CHECK(stream.download(y) == Floats{13, 16, 19, 22});

  SUBCASE("and the dependencies follow") {
    graph.set(1, arg("target", other.slice(0, 2)));
    CHECK(graph.dependencies(1) == Calls{0});
    stream.replay(graph);
    CHECK(stream.download(other) == Floats{7, 7, 12, 16});
  }
  SUBCASE("down to no work and back") {
    for (const int n : {0, 1}) {
      graph.set("saxpy", arg("n", n));
      stream.replay(graph);
    }
    CHECK(stream.download(other) == Floats{4, 4, 6, 8});
  }
  SUBCASE("and a wrong change leaves the graph as it was") {
    CHECK_REFUSED(graph.set(0, arg("a", 9), arg("x", x.slice(0, 3))), bad_argument, "but n = 3");
    CHECK_REFUSED(graph.set(0, arg("alpha", 9)), bad_argument, "'alpha'");
    CHECK_REFUSED(graph.set(1, arg("a", 9)), bad_argument, "fill: it has no argument called 'a'");
    CHECK_REFUSED(graph.set(2, arg("a", 9)), bad_argument, "2 calls, so there is no call 2");
    CHECK_REFUSED(graph.set("dot", arg("a", 9)), not_found, "no call of 'dot'");
    CHECK_REFUSED(graph.replace(y, z), bad_argument, "no call of the graph uses");
    CHECK_REFUSED(graph.replace(x.slice(0, 2), y.slice(0, 2)), bad_argument, "only part of");
    CHECK_REFUSED(graph.replace(x, y.slice(0, 2)), bad_argument, "the new one has 2 f32");
    stream.replay(graph);
    CHECK(stream.download(other) == Floats{4, 8, 12, 16});
  }
}

TEST_CASE("a graph keeps its buffers and its code alive") {
  std::optional<OnDevice> device(std::in_place);
  Stream stream = device->stream;
  const Buffer<float> out = stream.allocate<float>(2);
  const Buffer<float> input = stream.upload(Floats{1, 2});
  Graph graph = stream.record([&] {
    const Buffer<float> between = stream.copy(input);
    stream.dispatch("saxpy", 2, between, between, out);
  });
  const std::uint64_t used = device->runtime.memory().used;
  CHECK(used == 3 * 8);
  device.reset();
  stream.fill(stream.allocate<float>(2), -1);
  stream.replay(graph);
  graph = {};
  CHECK(stream.download(out) == Floats{3, 6});
}

TEST_CASE_FIXTURE(WithBuffers, "what can't be recorded says so, and the stream goes on") {
  Floats host(4);
  const auto refused = [&](const std::function<void()>& call, const std::string& words) {
    CHECK_REFUSED(stream.record(call), not_recordable, words, "can't be recorded");
  };
  refused([&] { stream.dispatch("saxpy", 1, x, host, y); },
          "blas.saxpy: y is in the host's memory");
  refused([&] { stream.upload(host, x); }, "upload");
  refused([&] { stream.download(x, host); }, "download");
  refused([&] { stream.synchronize(); }, "synchronize");
  refused([&] { std::ignore = stream.event(); }, "an event");
  refused([&] { std::ignore = stream.get_global<float>("sdk.weights"); }, "get_global");
  refused([&] { std::ignore = stream.record([] {}); }, "record");
  CHECK_REFUSED(stream.record([&] { stream.dispatch("saxpy", 1, x, y.slice(0, 1), y); }),
                bad_argument, "y has 1 element");
  CHECK_REFUSED(stream.replay(Graph{}), bad_argument, "this Graph is empty");
  CHECK_REFUSED(OnDevice().stream.replay(stream.record([] {})), bad_argument, "another runtime");
  stream.dispatch("saxpy", 1, x, y, y);
  CHECK(stream.download(y) == Floats{11, 12, 13, 14});
}

}  // namespace
}  // namespace kerndock::test
