// The memory that isolated code can reach, and the order of its work with trusted work.

#include <random>

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(Isolating, "none of its code is loaded in the host") {
  stream.dispatch("tally", filled(0));
  stream.dispatch("bump", filled(0));
  runtime.reload();
  CHECK_FALSE(contains(text_of_file("/proc/self/maps"), "faulty"));
  CHECK(contains(text_of_file("/proc/" + std::to_string(worker_id()) + "/maps"), "faulty"));
  for (const PluginInfo& plugin : runtime.plugins())
    CHECK(plugin.is_isolated == (plugin.name == "faulty"));
}

TEST_CASE_FIXTURE(Isolating, "a buffer is at the same address in the worker, pinned or not") {
  const auto pinned = stream.allocate_pinned<float>(1);
  pinned[0] = 9;
  const auto out = filled(0, 1);
  for (const Buffer<float>& target : {filled(9, 1), filled(9, 20 << 20), pinned.buffer()}) {
    const std::vector address{reinterpret_cast<std::uint64_t>(target.data())};
    stream.dispatch("follow", stream.upload(address), out);
    CHECK(stream.download(out) == Floats{9});
  }
}

TEST_CASE_FIXTURE(Isolating,
                  "memory that is not the runtime's is copied, and its gaps are left alone") {
  const Runtime plain(isolating(isolate_nothing));
  Stream theirs = plain.stream();
  const auto array = theirs.upload(counting<float>(7));
  theirs.synchronize();
  const auto wrapped = runtime.wrap(array.data(), 7);
  stream.dispatch("bump", wrapped.slice(1, 2));
  stream.dispatch("set_rows", -1, wrapped.slice(2, 5).strided({2, 2}, {3, 1}));
  const Graph graph = stream.record([&] { stream.dispatch("bump", wrapped.slice(0, 1)); });
  stream.replay(graph);
  stream.replay(graph);
  stream.synchronize();
  CHECK(theirs.download(array) == Floats{2, 2, -1, -1, 4, -1, -1});

  stream.dispatch("stray", wrapped);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  CHECK(theirs.download(array) == Floats{2, 2, -1, -1, 4, -1, -1});
}

TEST_CASE_FIXTURE(Isolating, "a host function may pass memory of its own to a trusted kernel") {
  const auto out = filled(0);
  stream.dispatch("own_arrays", out);
  CHECK(stream.download(out) == Floats{3, 6, 9});

  std::vector<std::uint64_t> address(1);
  stream.dispatch("where", address);
  stream.dispatch("own_global", address[0], 21, out.slice(0, 1));
  CHECK(stream.download(out) == Floats{42, 6, 9});
  stream.dispatch("own_global", 256, 21, out.slice(0, 1));
  CHECK(error_of([&] { stream.synchronize(); }).code() == Code::kernel_failed);
}

TEST_CASE_FIXTURE(Isolating, "isolated and trusted work on several streams keeps its order") {
  constexpr std::size_t size = 5000;
  std::mt19937 random(1);
  std::vector streams{stream, runtime.stream(), runtime.stream()};
  std::vector buffers{filled(0, size), filled(0, size), filled(0, size), filled(0, size)};
  Floats expected(buffers.size());
  for (int step = 0; step < 1000; ++step) {
    Stream& on = streams[random() % streams.size()];
    const std::size_t to = random() % buffers.size();
    const std::size_t from = (to + 1 + random() % 3) % buffers.size();
    const auto kind = random() % 5;
    if (kind == 0) on.dispatch("bump", buffers[to]);
    if (kind == 1) on.dispatch("saxpy", -1, buffers[from], buffers[to], buffers[to]);
    if (kind == 2) on.dispatch("scale", buffers[from], buffers[to] = on.allocate<float>(size));
    if (kind == 3) on.copy(buffers[from], buffers[to] = on.allocate<float>(size));
    if (kind == 4) CHECK(on.download(buffers[to]) == Floats(size, expected[to]));
    expected[to] = std::array{expected[to] + 1, expected[to] - expected[from], expected[from],
                              expected[from], expected[to]}
                       .at(kind);
  }
}

TEST_CASE_FIXTURE(Isolating, "what is trimmed leaves the worker too") {
  const auto out = filled(0, 1);
  const auto address = stream.allocate<std::uint64_t>(1);
  {
    const auto large = filled(9, 20 << 20);
    stream.upload(std::vector{reinterpret_cast<std::uint64_t>(large.data())}, address);
    stream.dispatch("follow", address, out);
    CHECK(stream.download(out) == Floats{9});
  }
  stream.synchronize();
  const std::uint64_t before = runtime.memory().reserved;
  const std::string maps = "/proc/" + std::to_string(worker_id()) + "/maps";
  const std::size_t mapped = text_of_file(maps).size();
  runtime.trim_memory();
  CHECK(runtime.memory().reserved + (80 << 20) <= before);
  // A GPU's addresses stay reserved, so the system sees no change.
  if (runtime.device() == "cpu") {
    CHECK(comes_true([&] { return text_of_file(maps).size() < mapped; }));
  }
  stream.dispatch("follow", address, out);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.follow", "crashed");
}

TEST_CASE_FIXTURE(Isolating, "more shared memory than the host has is refused") {
  CHECK_REFUSED(stream.allocate_pinned<float>(std::size_t{1} << 42), out_of_memory, "no room");
  CHECK(stream.allocate_pinned<float>(3).size() == 3);
}

TEST_CASE("stats and events time an isolated call where it runs") {
  Isolating in([](Config& config) { config.stats = true; });
  const auto out = in.filled(0, 1);
  in.stream.dispatch("linger", 0, out);
  const Event start = in.stream.event();
  in.stream.dispatch("linger", 100'000'000, out);
  // No clock ticks more than five times in a nanosecond.
  CHECK(in.stream.event().since(start) > 20ms);
  std::ignore = in.crash();
  const std::vector<KernelStats> stats = in.runtime.stats();
  CHECK(stats.at(0).name == "faulty.linger");
  CHECK(stats.at(0).calls == 2);
  CHECK(stats.at(0).device_time > 20ms);
}

TEST_CASE_FIXTURE(Isolating, "events keep their order in time, though one follows another stream") {
  Stream other = runtime.stream();
  const auto out = filled(0, 1);
  other.dispatch("bump", out);
  stream.dispatch("linger", 10'000'000, out);
  other.wait(stream.event());
  const Event first = other.event();
  other.dispatch("bump", out);
  const Event second = other.event();
  std::this_thread::sleep_for(120ms);
  CHECK(second.since(first) >= 0ms);
}

TEST_CASE("an event behind both a worker and trusted work has the time of the later") {
  Isolating in(trust_the_probes);
  Stream other = in.runtime.stream();
  const auto theirs = other.allocate<float>(1);
  const auto ours = in.stream.allocate<unsigned>(1);
  other.dispatch("linger", 0, theirs);
  in.stream.dispatch("slow_fill", ours, 1, 0);
  const Event start = in.stream.event();
  in.stream.dispatch("slow_fill", ours, 1, 100'000'000);
  const Event trusted = in.stream.event();
  other.dispatch("linger", 1'000'000, theirs);
  in.stream.wait(other.event());
  const Event both = in.stream.event();
  both.synchronize();
  CHECK(trusted.ready());
  CHECK(both.since(start) > trusted.since(start) / 2);
}

TEST_CASE_FIXTURE(Isolating, "an event on an idle stream is ready once that has been waited for") {
  int unready = 0;
  for (int round = 0; round < 1000; ++round) {
    const Event event = stream.event();
    stream.synchronize();
    if (!event.ready()) ++unready;
  }
  CHECK(unready == 0);
}

TEST_CASE("with stats, a call that hangs holds up neither trusted calls nor the runtime's end") {
  std::optional<Isolating> in(std::in_place, [](Config& config) {
    config.stats = true;
    config.device = "cpu";
  });
  std::optional x = in->filled(1);
  const auto hang = [&] { in->runtime.stream().dispatch("linger", INT64_MAX, in->filled(0, 1)); };
  hang();
  std::thread poller([&] { std::ignore = in->runtime.stats(); });
  for (int call = 0; call < 11'000; ++call) in->stream.dispatch("saxpy", 0, *x, *x, *x);
  in->kill_worker();
  poller.join();
  CHECK(in->runtime.stats().at(0).calls == 11'000);
  hang();
  x.reset();
  in.reset();
  CHECK(child_processes().empty());
}

}  // namespace
}  // namespace kerndock::test
