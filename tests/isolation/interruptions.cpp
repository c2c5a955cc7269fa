// What it costs to interrupt a wait for a worker.

#include <atomic>
#include <future>

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

struct Interrupting : Isolating {
  Interrupting() : Isolating(trust_the_probes) {
    stream.dispatch("tally", out);
    stream.dispatch("linger", 0, out);
    stream.synchronize();
    set_interruption_check([] { return is_interrupted.load(); });
  }
  Interrupting(const Interrupting&) = delete;
  Interrupting& operator=(const Interrupting&) = delete;
  ~Interrupting() { set_interruption_check(nullptr); }

  static void interrupt(std::chrono::milliseconds after, const std::function<void()>& work) {
    std::thread user([after] {
      std::this_thread::sleep_for(after);
      is_interrupted = true;
    });
    CHECK_REFUSED(work(), interrupted, "");
    user.join();
    is_interrupted = false;
  }

  static inline std::atomic<bool> is_interrupted{false};
  Buffer<float> out = filled(0, 1);
};

TEST_CASE_FIXTURE(Interrupting, "a kernel goes on, whatever was waiting behind it") {
  Stream other = runtime.stream();
  const auto theirs = other.allocate<float>(1);
  stream.dispatch("linger", 3'000'000'000, out);
  interrupt(0ms, [&] { stream.synchronize(); });
  interrupt(0ms, [&] { other.dispatch("tally", theirs); });
  interrupt(0ms, [&] { other.dispatch("bump", theirs); });
  CHECK(stream.download(out) == Floats{1});
  CHECK(runtime.health().restarts == 0);
}

TEST_CASE_FIXTURE(Interrupting, "memory that a kernel still uses is not given to another") {
  const float* first = nullptr;
  interrupt(0ms, [&] {
    const auto dropped = stream.allocate_pinned<float>(1);
    first = dropped.data();
    stream.dispatch("linger", 3'000'000'000, dropped.buffer());
    stream.synchronize();
  });
  const auto second = stream.allocate_pinned<float>(1);
  second[0] = 42;
  stream.synchronize();
  CHECK(second[0] == 42);
  std::ignore = stream.allocate<float>(1);  // That lets go of what was put off.
  CHECK(stream.allocate_pinned<float>(1).data() == first);
}

TEST_CASE_FIXTURE(Interrupting, "an event's wait is left only once its trusted work is done") {
  Stream other = runtime.stream();
  const auto theirs = other.allocate<float>(1);
  stream.dispatch("slow_fill", out.as<unsigned>(), 1, 50'000'000);
  const Event trusted = stream.event();
  other.dispatch("linger", 3'000'000'000, theirs);
  stream.wait(other.event());
  interrupt(0ms, [&] { stream.event().synchronize(); });
  CHECK(trusted.ready());
}

TEST_CASE("a host can leave a call that hangs, with such memory and callbacks") {
  std::optional<Interrupting> in(std::in_place);
  const auto result = in->stream.allocate_pinned<float>(1);
  result[0] = 0;
  // On a GPU, that is five seconds.
  const std::int64_t ticks = in->runtime.device() == "cpu" ? INT64_MAX : 10'000'000'000;
  Interrupting::interrupt(0ms, [&] {
    const auto dropped = in->stream.allocate_pinned<float>(1);
    const auto held = in->stream.allocate_pinned<float>(1);
    in->stream.dispatch("linger", ticks, result.buffer());
    in->stream.dispatch("linger", 0, dropped.buffer());
    in->stream.dispatch("linger", 0, held.buffer());
    in->stream.then([held] {}, [](const Error& /*error*/) {});
    in->stream.synchronize();
  });
  std::vector<Code> heard;
  for (int callback = 0; callback < 5000; ++callback) {
    in->stream.then([] {}, [&](const Error& error) { heard.push_back(error.code()); });
  }
  // It says so once, and on this thread alone.
  static thread_local bool is_cancelled = false;
  is_cancelled = true;
  set_interruption_check([] { return std::exchange(is_cancelled, false); });
  in->stream = in->runtime.stream();
  CHECK(heard == std::vector(5000, Code::interrupted));
  in.reset();
  CHECK(child_processes().empty());
  CHECK(result[0] == 0);
}

TEST_CASE_FIXTURE(Interrupting, "a trusted host function can't hide that it was interrupted") {
  runtime.add_source(R"(
    plugin = { name = "trusted", version = "1", requires = { faulty = "*" } }
    [kernels.carry_on]
    source = "host.cpp"
    host = "carry_on"
    params = ["i64 ticks", "bool rethrows", "out f32 out[1]"])",
                     {{"host.cpp", R"(
    #include <kerndock/glue/host.hpp>
    #include <span>
    #include <stdexcept>
    void carry_on(kerndock::HostCall& call, long ticks, bool rethrows, float* out) try {
      call.dispatch("faulty.linger", ticks, std::span(out, 1));
    } catch (const std::exception&) {
      if (rethrows) throw std::runtime_error("something went wrong");
    })"}});
  stream.dispatch("carry_on", 0, false, out);
  for (const bool rethrows : {false, true}) {
    CAPTURE(rethrows);
    interrupt(0ms, [&] { stream.dispatch("carry_on", 2'000'000'000, rethrows, out); });
    stream.synchronize();
  }
}

TEST_CASE_FIXTURE(Interrupting, "a callback still waits for its work") {
  const auto result = stream.allocate_pinned<float>(1);
  result[0] = 0;
  float seen = -1;
  stream.dispatch("linger", 1'000'000'000, result.buffer());
  stream.then([&] { seen = result[0]; }, [](const Error& /*error*/) {});
  is_interrupted = true;
  std::this_thread::sleep_for(200ms);
  is_interrupted = false;
  stream.synchronize();
  CHECK(seen == 1);
}

TEST_CASE_FIXTURE(Interrupting, "a callback waits for its work, whichever ends its stream") {
  for (const bool by_its_own : {true, false}) {
    CAPTURE(by_its_own);
    std::promise<void> may_end;
    std::promise<bool> is_done;
    {
      Stream brief = runtime.stream();
      (by_its_own ? brief : stream).then([brief, go = may_end.get_future().share()] { go.wait(); });
      brief.dispatch("linger", 1'000'000'000, out);
      brief.then([&] { is_done.set_value(true); },
                 [&](const Error& /*error*/) { is_done.set_value(false); });
    }
    is_interrupted = true;
    may_end.set_value();
    CHECK(is_done.get_future().get());
    is_interrupted = false;
  }
}

TEST_CASE_FIXTURE(Interrupting, "a host function is ended, which its dispatch alone reports") {
  for (const char* endless : {"sleep", "nag", "call_sleep"}) {
    CAPTURE(endless);
    Floats values{7};
    stream.dispatch("tally", out);
    interrupt(300ms, [&] { stream.dispatch(endless, values); });
    CHECK(values == Floats{7});
    Stream other = runtime.stream();
    other.wait(stream.event());
    other.synchronize();
    stream.synchronize();
  }
  CHECK(runtime.health().restarts == 3);
}

TEST_CASE_FIXTURE(Interrupting, "no number of them sets a plugin aside") {
  for (int round = 0; round < 11; ++round) {
    interrupt(0ms, [&] { stream.dispatch("sleep", out); });
    stream.synchronize();
  }
  CHECK_FALSE(runtime.health().workers.at(0).is_set_aside);
}

}  // namespace
}  // namespace kerndock::test
