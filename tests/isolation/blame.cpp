// Which call is blamed for a worker's end, and who hears of it.

#include <future>

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(
    Isolating,
    "the culprit is named among many queued calls, and those before it keep their results") {
  for (const std::string culprit : {"faulty.stray", "faulty.trap", "faulty.abort"}) {
    CAPTURE(culprit);
    const auto before = filled(0);
    const auto spoilt = filled(0);
    const auto after = filled(0);
    for (int call = 0; call < 300; ++call) stream.dispatch("bump", before);
    stream.dispatch(culprit, spoilt);
    for (int call = 0; call < 300; ++call) stream.dispatch("bump", after);
    CHECK_BLAMES(stream.synchronize(), kernel_failed, culprit, culprit);
    stream.synchronize();
    CHECK(stream.download(before) == Floats(3, 300));
    CHECK_BLAMES(stream.download(spoilt), data_lost, culprit, "wholly written again");
    CHECK_BLAMES(stream.download(after), data_lost, culprit, "wholly written again");
    stream.dispatch("bump", before);
    CHECK(stream.download(before) == Floats(3, 301));
  }
  CHECK(runtime.health().ok());
  CHECK(runtime.health().restarts == 3);
}

TEST_CASE_FIXTURE(WithTimeLimit, "a call that hangs is stopped and named") {
  for (const std::string culprit :
       {"faulty.hang", "faulty.sleep", "faulty.chatter", "faulty.nag"}) {
    CAPTURE(culprit);
    const auto good = filled(0);
    stream.dispatch("bump", good);
    stream.dispatch(culprit, filled(0));
    CHECK_BLAMES(stream.synchronize(), timed_out, culprit, "1 s", "plugins.timeout");
    CHECK(stream.download(good) == Floats(3, 1));
  }
}

TEST_CASE_FIXTURE(WithTimeLimit, "the limit is for each call, and not for the wait behind others") {
  const auto out = filled(0, 1);
  for (int call = 0; call < 100; ++call) stream.dispatch("linger", 25'000'000, out);
  CHECK(stream.download(out) == Floats{1});
}

TEST_CASE_FIXTURE(Isolating, "a step or an inner call is blamed, and not its caller") {
  const auto out = filled(0);
  stream.dispatch("stray_step", filled(1), out);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "crashed");
  CHECK_REFUSED(stream.download(out), data_lost, "faulty.stray");
  stream.dispatch("call", out, true);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "crashed");
  stream.dispatch("call", out, false);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.call", "crashed");
  stream.dispatch("exit");
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.exit", "status 3");
  stream.dispatch("exit_well");
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.exit_well", "status 0");
}

TEST_CASE_FIXTURE(Isolating,
                  "another stream's calls that die with the worker are lost, and not done") {
  Stream other = runtime.stream();
  const auto theirs = filled(0);
  other.dispatch("bump", theirs);
  other.synchronize();
  const auto hung = start_hang();
  other.dispatch("bump", theirs);
  const Event after = other.event();
  kill_worker();
  CHECK_BLAMES(other.synchronize(), data_lost, "faulty.hang", "by a call on another");
  CHECK_BLAMES(after.synchronize(), data_lost, "faulty.hang", "");
  CHECK_BLAMES(after.ready(), data_lost, "faulty.hang", "");
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.hang", "");
  CHECK_REFUSED(other.download(theirs), data_lost, "faulty.hang");
}

TEST_CASE_FIXTURE(Isolating,
                  "every kind of wait reports the culprit, and an earlier event doesn't") {
  const auto out = filled(0);
  stream.dispatch("set", 1, out);
  const Event before = stream.event();
  stream.dispatch("stray", out);
  before.synchronize();
  CHECK_BLAMES(stream.event().synchronize(), kernel_failed, "faulty.stray", "");
  stream.synchronize();

  stream.dispatch("stray", out);
  CHECK_BLAMES(stream.synchronize_for(1min), kernel_failed, "faulty.stray", "");
  stream.dispatch("stray", out);
  CHECK_BLAMES(stream.download(out), kernel_failed, "faulty.stray", "");

  Floats on_host{7, 7};
  CHECK_BLAMES(stream.dispatch("stray", on_host), kernel_failed, "faulty.stray", "");
  CHECK(on_host == Floats{7, 7});

  std::promise<std::string> heard;
  stream.dispatch("stray", out);
  stream.then([&] { heard.set_value("done"); },
              [&](const Error& error) { heard.set_value(error.kernel()); });
  CHECK(heard.get_future().get() == "faulty.stray");
  stream.synchronize();
}

TEST_CASE_FIXTURE(Isolating,
                  "an event's report doesn't let the lost calls after it pass for done") {
  const auto later = filled(0);
  stream.dispatch("stray", filled(0));
  const Event first = stream.event();
  stream.dispatch("bump", later);
  CHECK_BLAMES(first.synchronize(), kernel_failed, "faulty.stray", "");
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
  stream.synchronize();
}

TEST_CASE_FIXTURE(Isolating,
                  "a stream that waits for an event hears of what was lost before that") {
  Stream other = runtime.stream();
  stream.dispatch("bump", filled(0));
  other.wait(stream.event());
  stream.dispatch("stray", filled(0));
  other.synchronize();
  other.wait(stream.event());
  CHECK_BLAMES(other.synchronize(), data_lost, "faulty.stray", "by a call on another stream");
  other.synchronize();
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.stray", "");
}

TEST_CASE_FIXTURE(Isolating, "it hears just once, though nobody waits for the stream that failed") {
  Stream reader = runtime.stream();
  const auto frame = filled(0);
  stream.dispatch("stray", frame);
  reader.wait(stream.event());
  CHECK_BLAMES(reader.download(frame), data_lost, "faulty.stray", "");
  for (const float value : {1, 2}) {
    stream.dispatch("set", value, frame);
    reader.wait(stream.event());
    CHECK(reader.download(frame) == Floats(3, value));
  }
}

TEST_CASE_FIXTURE(Isolating, "an event is ready with its stream, whatever its worker does next") {
  Stream other = runtime.stream();
  const auto [x, hung] = std::pair(filled(0), filled(0, 1));
  stream.dispatch("bump", x);
  stream.dispatch("linger", 0, hung);
  stream.synchronize();
  const Event start = stream.event();

  ::kill(worker_id(), SIGSTOP);
  stream.dispatch("bump", x);
  other.dispatch("linger", 6'000'000'000, hung);
  const Event end = stream.event();
  ::kill(worker_id(), SIGCONT);
  stream.synchronize();
  REQUIRE(end.ready());
  const auto taken = end.since(start);
  CHECK_FALSE(other.synchronize_for(0s));
  kill_worker();
  CHECK(end.since(start) == taken);
}

TEST_CASE_FIXTURE(Isolating, "an event doesn't wait for another stream's isolated call") {
  Stream other = runtime.stream();
  stream.dispatch("hang", filled(0));
  const Event start = stream.event();
  other.wait(start);
  const Event after = other.event();
  CHECK_FALSE(after.synchronize_for(10ms));
  kill_worker();
  CHECK_MENTIONS(error_of([&] { after.synchronize(); }).what(), "killed from outside");
}

TEST_CASE_FIXTURE(Isolating, "a call on host data that throws for an earlier call has not run") {
  Floats values{1, 2};
  stream.dispatch("stray", filled(0));
  CHECK_BLAMES(stream.dispatch("saxpy", 1, values, values, values), kernel_failed, "faulty.stray",
               "");
  CHECK(values == Floats{1, 2});
}

TEST_CASE_FIXTURE(Isolating, "a host function that waits its turn is not blamed for a kill") {
  const auto out = filled(0);
  stream.dispatch("tally", out);
  const auto hung = start_hang();
  Stream other = runtime.stream();
  std::thread killer([id = worker_id()] {
    std::this_thread::sleep_for(300ms);
    ::kill(id, SIGKILL);
  });
  const auto theirs = other.allocate<float>(3);
  other.dispatch("tally", theirs);
  killer.join();
  CHECK(other.download(theirs) == Floats(3, 1));
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.hang", "killed from outside");
}

TEST_CASE("with sync, the dispatch itself reports it") {
  Isolating in([](Config& config) { config.synchronous = true; });
  CHECK_BLAMES(in.stream.dispatch("stray", in.filled(0)), kernel_failed, "faulty.stray", "");
}

TEST_CASE("without exact blame, the culprit is among those that are named") {
  Isolating in([](Config& config) { config.exact_blame = false; });
  const auto early = in.filled(0);
  const auto late = in.filled(0);
  CHECK(in.crash().kernel() == "faulty.stray");
  for (int call = 0; call < 100; ++call) in.stream.dispatch("bump", early);
  for (int call = 0; call < 100; ++call) in.stream.dispatch("bump", late);
  const Error error = in.crash();
  CHECK_MENTIONS(error.what(), "faulty.stray");
  CHECK((error.kernel().empty() || error.kernel() == "faulty.stray"));
  CHECK(in.stream.download(early) == Floats(3, 100));
}

TEST_CASE_FIXTURE(Isolating, "a worker that is killed from outside is an error, busy or idle") {
  const auto out = filled(0);
  stream.set_global("gain", Floats{1});
  stream.dispatch("set", 1, out);
  stream.synchronize();
  kill_worker();
  CHECK(stream.download(out) == Floats(3, 1));
  stream.set_global("gain", Floats{2});
  stream.dispatch("set", 2, out);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "", "faulty's worker was killed from outside");

  const auto hung = start_hang();
  ::kill(worker_id(), SIGTERM);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.hang", "killed from outside");
  stream.dispatch("set", 3, out);
  CHECK(stream.download(out) == Floats(3, 3));
}

TEST_CASE_FIXTURE(WithTimeLimit, "a worker that has been stopped runs out of time") {
  const auto out = filled(0);
  stream.dispatch("set", 1, out);
  stream.synchronize();
  ::kill(worker_id(), SIGSTOP);
  REQUIRE(comes_true([&] {
    return contains(text_of_file("/proc/" + std::to_string(worker_id()) + "/stat"), ") T ");
  }));
  stream.dispatch("set", 2, out);
  CHECK_BLAMES(stream.synchronize(), timed_out, "", "stopped answering");
}

TEST_CASE_FIXTURE(WithTimeLimit,
                  "a worker that scribbles on what it shares never has lost work pass for done") {
  const auto out = filled(0);
  for (const std::uint8_t byte : {0x00, 0x01, 0xff}) {
    for (const std::uint64_t count : {8, 1 << 20}) {
      CAPTURE(byte);
      CAPTURE(count);
      // The worker may outlive a round, and end in the next.
      try {
        stream.dispatch("set", 1, out);
        stream.synchronize();
        stream.dispatch("scribble", byte, 0, count);
        stream.dispatch("set", 2, out);
        CHECK(stream.download(out) == Floats(3, 2));
      } catch (const Error& error) {
        CHECK_MESSAGE((error.code() == Code::kernel_failed || error.code() == Code::timed_out),
                      std::string(error.what()));
        runtime.reload();
      }
    }
  }
  CHECK(comes_true([&] { return runtime.health().restarts >= 2; }));
}

}  // namespace
}  // namespace kerndock::test
