// Workers as processes: when they start, sleep and end, and what the host's process sees of them.

#include <atomic>
#include <csignal>

#include "isolation/isolating.hpp"
#include "support/forks.hpp"

namespace kerndock::test {
namespace {

std::string status_of(int process) {
  return text_of_file("/proc/" + std::to_string(process) + "/status");
}

bool has_ended(int process) {
  const std::string status = status_of(process);
  return status.empty() || contains(status, "State:\tZ");
}

TEST_CASE(
    "workers start when they are needed, and end with their runtime though its buffers stay") {
  std::optional<Isolating> in(std::in_place, [](Config& config) { config.spare_workers = 2; });
  std::optional out = in->filled(1);
  in->stream.dispatch("saxpy", 1, *out, *out, *out);
  CHECK(child_processes().empty());
  in->stream.dispatch("bump", *out);
  const std::vector<int> first = child_processes();
  CHECK(first.size() == 3);

  std::ignore = in->crash();
  in->stream.dispatch("bump", *out);
  CHECK(std::ranges::count(first, in->worker_id()) == 1);
  CHECK(in->stream.download(*out) == Floats(3, 4));
  CHECK(child_processes().size() == 3);
  in.reset();
  CHECK(comes_true([] { return child_processes().empty(); }));
}

TEST_CASE("a spare that is killed is replaced without a word") {
  Isolating in([](Config& config) { config.spare_workers = 1; });
  std::ignore = in.crash();
  ::kill(child_processes().at(0), SIGKILL);
  REQUIRE(comes_true([] { return child_processes().empty(); }));
  const auto out = in.filled(0);
  in.stream.dispatch("bump", out);
  CHECK(in.stream.download(out) == Floats(3, 1));
}

TEST_CASE_FIXTURE(WithTimeLimit, "an idle worker sleeps") {
  stream.dispatch("bump", filled(0));
  stream.synchronize();
  // That has how often its first thread has been woken.
  CHECK(comes_true([&] {
    const std::string before = status_of(worker_id());
    std::this_thread::sleep_for(300ms);
    return contains(before, "State:\tS") && status_of(worker_id()) == before;
  }));
}

TEST_CASE("a worker outlives the thread that first called it") {
  Isolating in;
  const auto out = in.filled(0);
  std::thread([&] { in.stream.dispatch("bump", out); }).join();
  std::this_thread::sleep_for(100ms);
  in.stream.dispatch("bump", out);
  CHECK(in.stream.download(out) == Floats(3, 2));
}

TEST_CASE("a busy worker ends with a host that is killed") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const int status = status_of_child([&] {
    Isolating in([](Config& config) { config.device = "cpu"; });
    in.stream.dispatch("bump", in.filled(0));
    const int id = in.worker_id();
    std::thread([&] { in.stream.dispatch("sleep", in.filled(0)); }).detach();
    return ::write(ends[1], &id, sizeof id) > 0 ? ::raise(SIGKILL) : 1;
  });
  REQUIRE(WIFSIGNALED(status));
  int id = 0;
  REQUIRE(::read(ends[0], &id, sizeof id) == sizeof id);
  CHECK(comes_true([&] { return has_ended(id); }));
  for (const int end : ends) ::close(end);
}

TEST_CASE("no signal is handled for them, and the host may ignore SIGCHLD") {
  const auto handled = [] {
    const std::string status = status_of(::getpid());
    // The C library has two of its own, above these.
    return std::stoull(status.substr(status.find("SigCgt:") + 7), nullptr, 16) & 0x7fffffff;
  };
  const auto before = handled();
  const auto old = std::signal(SIGCHLD, SIG_IGN);
  {
    Isolating in;
    CHECK(in.crash().kernel() == "faulty.stray");
    in.stream.dispatch("exit");
    CHECK_BLAMES(in.stream.synchronize(), kernel_failed, "faulty.exit", "exited");
    CHECK(handled() == before);
  }
  std::signal(SIGCHLD, old);
}

TEST_CASE("a forked child is refused its parent's runtime, and its end leaves that whole") {
  std::optional<Isolating> in(std::in_place);
  std::optional out = in->filled(0);
  in->stream.dispatch("bump", *out);
  in->stream.synchronize();
  CHECK(holds_in_child([&] {
    const bool is_refused =
        contains(error_of([&] { in->stream.dispatch("bump", *out); }).what(), "forked child") &&
        contains(error_of([&] { in->stream.fill(*out, 9.0F); }).what(), "forked child");
    out.reset();
    in.reset();
    return is_refused;
  }));
  in->stream.dispatch("bump", *out);
  CHECK(in->stream.download(*out) == Floats(3, 2));
  CHECK(in->runtime.health().restarts == 0);
}

TEST_CASE_FIXTURE(Isolating,
                  "a wait can be interrupted, and a host function's is the end of its worker") {
  static std::atomic<bool> is_interrupted;
  const auto out = filled(0, 1);
  stream.dispatch("tally", out);
  stream.dispatch("linger", 0, out);
  stream.synchronize();
  is_interrupted = true;
  set_interruption_check([] { return is_interrupted.load(); });
  stream.dispatch("linger", 1'000'000'000, out);
  CHECK_REFUSED(stream.synchronize(), interrupted, "");
  is_interrupted = false;
  CHECK(stream.download(out) == Floats{1});
  is_interrupted = true;
  CHECK_REFUSED(stream.dispatch("sleep", out), interrupted, "");
  set_interruption_check(nullptr);
  CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.sleep", "interrupted");
}

TEST_CASE_FIXTURE(Isolating, "a plugin that fails ten times in a row is set aside until a reload") {
  const auto out = filled(0);
  std::ignore = crash();
  stream.dispatch("bump", out);
  for (int failure = 0; failure < 10; ++failure) {
    CHECK_FALSE(runtime.health().workers.at(0).is_set_aside);
    CHECK(crash().kernel() == "faulty.stray");
  }
  CHECK_REFUSED(stream.dispatch("bump", out), bad_plugin, "faulty is set aside until a reload",
                "faulty.stray");
  stream.dispatch("saxpy", 1, out, out, out);
  const Health health = runtime.health();
  CHECK(health.ok());
  CHECK(health.restarts == 11);
  CHECK(health.workers.at(0).is_set_aside);
  CHECK(health.workers.at(0).process_id == 0);
  CHECK_MENTIONS(health.workers.at(0).last_failure, "faulty.stray");
  runtime.reload();
  stream.dispatch("bump", out);
  CHECK(stream.download(out) == Floats(3, 3));
}

TEST_CASE("a library that crashes as it is opened is an error of the call that needs it") {
  Isolating in;
  in.runtime.add_source(
      R"(
    plugin = { name = "faulty_start", version = "1" }
    kernels.never = { source = "start.cpp", host = "never", params = [] })",
      {{"start.cpp",
        "#include <cstdlib>\n#include <kerndock/host.hpp>\n"
        "const int start = (std::abort(), 1);\nvoid never(kerndock::HostCall&) {}"}});
  CHECK_REFUSED(in.stream.dispatch("never"), kernel_failed, "while opening its library", "crashed");
}

TEST_CASE("settings for isolation are checked") {
  const auto start = [](const std::function<void(Config&)>& change) {
    return Runtime(isolating(change));
  };
  CHECK_REFUSED(start([](Config& config) { config.timeout = -1s; }), bad_config, "plugins.timeout",
                "1 ms");
  CHECK_REFUSED(start([](Config& config) { config.spare_workers = 17; }), bad_config, "0 to 16");
  CHECK_REFUSED(start([](Config& config) { config.isolate = {"faulty.stray"}; }), bad_config,
                "as a whole");
  Config config;
  config.set("plugins.timeout", "1.5 min");
  CHECK(config.timeout == 90s);
  CHECK_REFUSED(config.set("plugins.timeout", "2"), bad_config, "such as \"2s\"");
  CHECK_REFUSED(config.set("plugins.timeout", "inf s"), bad_config, "24 hours");
  CHECK_REFUSED(config.set("plugins.spare_workers", "-1"), bad_config, "from 0 up");
}

}  // namespace
}  // namespace kerndock::test
