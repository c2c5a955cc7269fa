// What an instance keeps between calls.

#include <atomic>
#include <thread>

#include "conformance/rack.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(WithRack, "state starts as zeros, and calls by name share it") {
  CHECK(call("trail") == times(1));
  CHECK(call("rack.trail") == times(2));
  CHECK(call(runtime.kernel("trail"), 0.5) == times(2));
  CHECK_REFUSED(call("trail", arg("history", out)), bad_argument, "supplied by the runtime");
  CHECK(call("trail") == times(3));
}

TEST_CASE_FIXTURE(WithRack, "two instances on two streams keep their own state") {
  const Kernel first = runtime.kernel("trail").instance();
  const Kernel second = first.instance();
  Stream other = runtime.stream();
  const Buffer<float> theirs = shaped(Floats(6), {2, 3});
  for (int i = 0; i < 100; ++i) {
    stream.dispatch(first, image, out);
    if (i % 2 == 0) other.dispatch(second, image, theirs);
  }
  CHECK(stream.download(out) == times(100));
  CHECK(other.download(theirs) == times(50));
  CHECK(call("trail") == times(1));
  CHECK(call(Kernel(first)) == times(101));
}

TEST_CASE_FIXTURE(WithRack, "one instance is ordered between streams and threads") {
  constexpr std::size_t count = 1 << 12;
  constexpr int turns = 50;
  const Buffer<float> ones = shaped(Floats(count, 1), {1, count});
  const auto add_ones = [&] {
    Stream own = runtime.stream();
    const Buffer<float> sums = own.allocate<float>({1, count});
    for (int i = 0; i < turns; ++i) own.dispatch("trail", ones, sums);
    return own.download(sums);
  };
  std::thread other(add_ones);
  add_ones();
  other.join();
  CHECK((add_ones() == Floats(count, 3 * turns)));
}

TEST_CASE_FIXTURE(WithRack, "state starts again when its extents change, but not after a refusal") {
  std::ignore = call("trail");
  CHECK_REFUSED(stream.dispatch("trail", shaped(Floats(6), {3, 2}), out), bad_argument, "out");
  CHECK(call("trail") == times(2));
  image = shaped(times(1), {3, 2});
  out = shaped(Floats(6), {3, 2});
  CHECK(call("trail") == times(1));
  CHECK(call("trail") == times(2));
}

TEST_CASE_FIXTURE(WithRack, "no state is lost when there is room for only some of the new") {
  Config config = test_config();
  config.memory_limit = 6000;
  runtime = Runtime(config);
  stream = runtime.stream();
  const Kernel kernel = filter("'rack.trail(image, out)', 'rack.trail(image, out)'");
  image = shaped(times(1), {2, 3});
  out = shaped(Floats(6), {2, 3});
  CHECK(call(kernel) == times(1));
  const Buffer<float> large = stream.allocate<float>(800);
  CHECK_REFUSED(stream.dispatch(kernel, large.slice(0, 400).reshape({1, 400}),
                                large.slice(400, 400).reshape({1, 400})),
                out_of_memory, "history");
  CHECK(call(kernel) == times(2));
}

TEST_CASE_FIXTURE(WithRack, "calls of one instance don't interleave, whatever holds its state") {
  const Kernel kernel =
      filter("'rack.tally(image, a)', 'rack.tally(image, b)', 'blas.saxpy(-1, a, b, out)'",
             "'scratch f32 a[rows, cols]', 'scratch f32 b[rows, cols]'");
  std::atomic<int> unequal = 0;
  const auto compare_counts = [&] {
    Floats difference(1);
    for (int i = 0; i < 200; ++i) {
      runtime.dispatch(kernel, Floats{0}, difference, arg("rows", 1));
      unequal += static_cast<int>(difference[0] != 0);
    }
  };
  std::thread other(compare_counts);
  compare_counts();
  other.join();
  CHECK(unequal == 0);
}

TEST_CASE_FIXTURE(WithRack, "state works with host memory, and ends with its instance") {
  const std::uint64_t before = runtime.memory().used;
  Kernel kernel = runtime.kernel("trail").instance();
  Floats sums(2);
  for (int i = 0; i < 3; ++i) stream.dispatch(kernel, Floats{1, 2}, sums, arg("rows", 1));
  CHECK(sums == Floats{3, 6});
  CHECK(runtime.memory().used == before + 8);
  kernel = kernel.instance();
  CHECK(runtime.memory().used == before);
}

TEST_CASE_FIXTURE(WithRack, "a replay uses the instance's state as it is then") {
  Kernel kernel = runtime.kernel("trail").instance();
  const Buffer<float> unread = shaped(Floats(6), {2, 3});
  Graph graph = stream.record([&] {
    stream.dispatch(kernel, image, unread);
    stream.dispatch(kernel, image, out);
  });
  CHECK(graph.dependencies(1) == std::vector<std::size_t>{0});
  CHECK(call(kernel) == times(1));
  CHECK(replay(graph) == times(3));
  CHECK(call(graph.kernel(0)) == times(4));

  const Buffer<float> small = shaped({7}, {1, 1});
  stream.dispatch(kernel, small, stream.allocate<float>({1, 1}));
  const Buffer<float> in_its_place = shaped(Floats(6, 9), {2, 3});
  CHECK(call(kernel) == times(1));
  CHECK(replay(graph) == times(3));
  stream.dispatch(kernel, small, stream.allocate<float>({1, 1}));
  CHECK(replay(graph) == times(2));
  CHECK(stream.download(in_its_place) == Floats(6, 9));

  kernel = {};
  graph.set(1, arg("decay", 0.0F));
  CHECK(replay(graph) == times(1));
  const Graph twice = stream.record([&] { stream.replay(graph); });
  CHECK(replay(twice) == times(1));
  CHECK(stream.download(unread) == times(2));
}

TEST_CASE_FIXTURE(WithRack, "a graph whose calls differ in their state's extents is as its calls") {
  const Buffer<float> small = shaped({7}, {1, 1});
  const Buffer<float> small_out = shaped({0}, {1, 1});
  Graph graph = stream.record([&] {
    stream.dispatch("trail", small, small_out);
    for (int i = 0; i < 2; ++i) stream.dispatch("trail", image, out);
  });
  for (int i = 0; i < 2; ++i) {
    CHECK(replay(graph) == times(2));
    CHECK(stream.download(small_out) == Floats{7});
  }
  graph.set(0, arg("image", image), arg("out", out));
  CHECK(replay(graph) == times(5));
  graph.set(1, arg("image", small), arg("out", small_out));
  CHECK(replay(graph) == times(1));
}

TEST_CASE_FIXTURE(WithRack, "each step that has state has an instance of its own") {
  const Kernel twice = filter("'rack.trail(image, once)', 'rack.trail(once, out)'",
                              "'scratch f32 once[rows, cols]'");
  const Graph graph = stream.record([&] { stream.dispatch(twice, image, out); });
  CHECK((twice.has_state() && !runtime.kernel("boost").has_state()));
  CHECK(call(twice) == times(1));
  CHECK(replay(graph) == times(1 + 2));
  CHECK(call(twice) == times(1 + 2 + 3));
  CHECK(call(twice.instance()) == times(1));
  CHECK(call("trail") == times(1));
}

TEST_CASE_FIXTURE(WithRack, "a kernel with steps may pass them state of its own") {
  const Kernel delay = filter("'rack.expose(last, out)', 'rack.expose(image, last, 2, 0)'",
                              "'state f32 last[rows, cols]'");
  CHECK(call(delay) == times(0));
  CHECK(replay(stream.record([&] { stream.dispatch(delay, image, out); })) == times(2));
}

TEST_CASE_FIXTURE(WithRack, "a host function's object is made once, and ends with its instance") {
  Kernel first = runtime.kernel("tally").instance();
  Kernel second = first.instance();
  CHECK(call("living_tallies") == times(1, 0));
  CHECK(call(first) == times(1, 1));
  CHECK(call(first) == times(1, 2));
  CHECK(call(second) == times(1, 1));
  Graph graph = stream.record([&] { stream.dispatch(first, image, out); });
  first = second = {};
  CHECK(replay(graph) == times(1, 3));
  CHECK(call("living_tallies") == times(1, 1));
  graph = {};
  CHECK(call("living_tallies") == times(1, 0));
}

TEST_CASE_FIXTURE(WithRack, "a host function has state buffers, and so do the kernels it calls") {
  const Kernel other = runtime.kernel("host_trail").instance();
  CHECK(call("host_trail") == times(1));
  CHECK(call("host_trail") == times(2 + 1));
  CHECK(call(other) == times(1));
  CHECK(call("trail") == times(1));
}

TEST_CASE_FIXTURE(WithRack, "an instance outlives its runtime, and has state on each device") {
  const Kernel kernel = runtime.kernel("trail").instance();
  Stream on_cpu = runtime.stream({.device = "cpu"});
  runtime = Runtime(test_config());
  CHECK(call(kernel) == times(1));
  Floats sums(6);
  on_cpu.dispatch(kernel, times(1), sums, arg("rows", 2));
  CHECK(sums == times(stream.device() == "cpu" ? 2 : 1));
}

}  // namespace
}  // namespace kerndock::test
