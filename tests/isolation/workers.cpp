// Workers as processes: when they start, sleep and end, and what the host's process sees of them.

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
  REQUIRE(wait_until_other_threads_sleep());
  const auto out = in.filled(0);
  in.stream.dispatch("bump", out);
  CHECK(in.stream.download(out) == Floats(3, 1));
}

TEST_CASE("an idle worker sleeps") {
  Isolating in([](Config& config) { config.timeout = 1min; });
  in.stream.dispatch("bump", in.filled(0));
  in.stream.synchronize();
  // That has how often its first thread has been woken.
  CHECK(comes_true([&] {
    const std::string before = status_of(in.worker_id());
    std::this_thread::sleep_for(300ms);
    return contains(before, "State:\tS") && status_of(in.worker_id()) == before;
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

void use_cpu(Config& config) { config.device = "cpu"; }

int start_child(Isolating& in) {
  Floats id(1);
  in.stream.dispatch("start_child", id);
  return static_cast<int>(id[0]);
}

TEST_CASE("a busy worker ends with a host that is killed, and so does what it has started") {
  std::array<int, 2> ends{};
  std::array<int, 2> ids{};
  REQUIRE(::pipe(ends.data()) == 0);
  const int status = status_of_child([&] {
    Isolating in(use_cpu);
    ids = {start_child(in), in.worker_id()};
    std::thread([&] { in.stream.dispatch("sleep", in.filled(0)); }).detach();
    return ::write(ends[1], ids.data(), sizeof ids) > 0 ? ::raise(SIGKILL) : 1;
  });
  REQUIRE(WIFSIGNALED(status));
  REQUIRE(::read(ends[0], ids.data(), sizeof ids) == sizeof ids);
  CHECK(comes_true([&] { return std::ranges::all_of(ids, has_ended); }));
  for (const int end : ends) ::close(end);
}

TEST_CASE("what a worker has started ends with it") {
  std::optional<Isolating> in(std::in_place);
  const int first = start_child(*in);
  CHECK_FALSE(has_ended(first));
  std::ignore = in->crash();
  CHECK(comes_true([&] { return has_ended(first); }));
  const int second = start_child(*in);
  in.reset();
  CHECK(comes_true([&] { return has_ended(second); }));
}

TEST_CASE_FIXTURE(Isolating, "a host function's fork that returns is no second worker") {
  const auto out = filled(0);
  for (int round = 0; round < 3; ++round) {
    stream.dispatch("return_twice");
    for (int call = 0; call < 10; ++call) stream.dispatch("bump", out);
  }
  CHECK(stream.download(out) == Floats(3, 30));
}

TEST_CASE("a host may have closed its standard descriptors") {
  CHECK(holds_in_child([] {
    for (const int standard : {0, 1, 2}) ::close(standard);
    Isolating in(use_cpu);
    const auto out = in.filled(1);
    in.stream.dispatch("print");
    for (const int standard : {0, 1, 2}) std::ignore = ::write(standard, "some words", 10);
    in.stream.dispatch("bump", out);
    return in.stream.download(out) == Floats(3, 2);
  }));
}

TEST_CASE("a host that has given up its rights still stops a hang" *
          doctest::skip(::geteuid() != 0)) {
  CHECK(holds_in_child([] {
    Isolating in([](Config& config) {
      use_cpu(config);
      config.timeout = 400ms;
    });
    const auto out = in.filled(0);
    in.stream.dispatch("tally", out);
    if (::setuid(65534) != 0) return false;
    in.stream.dispatch("sleep", out);
    return error_of([&] { in.stream.synchronize(); }).code() == Code::timed_out;
  }));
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
  const Event event = in->stream.event();
  CHECK(holds_in_child([&] {
    const bool is_refused =
        contains(error_of([&] { event.synchronize(); }).what(), "forked child") &&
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

TEST_CASE("a forked child is refused whatever another thread was doing at the fork" *
          doctest::skip(forks_need_quiet)) {
  Isolating in(use_cpu);
  const auto out = in.filled(0);
  const std::jthread busy([&, theirs = in.filled(0)](const std::stop_token& stop) {
    for (Stream other = in.runtime.stream(); !stop.stop_requested();) {
      other.dispatch("bump", theirs);
      std::ignore = other.synchronize_for(0s);
    }
  });
  const std::array<std::function<void()>, 5> uses{
      [&] { in.stream.dispatch("bump", out); }, [&] { std::ignore = in.stream.download(out); },
      [&] { std::ignore = in.stream.event(); }, [&] { in.stream.then([] {}); },
      [&] { in.stream.synchronize(); }};
  const auto is_refused = [](const std::function<void()>& use) {
    return contains(error_of(use).what(), "make a new Runtime in the child");
  };
  for (int round = 0; round < 500; ++round) {
    in.stream.dispatch("bump", out);
    REQUIRE(holds_in_child([&] { return std::ranges::all_of(uses, is_refused); }));
  }
  CHECK(in.stream.download(out) == Floats(3, 500));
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

TEST_CASE("settings that protect nothing are warned of") {
  const auto warnings_for = [](const std::vector<std::string>& patterns) {
    std::string heard;
    const Runtime started(isolating([&](Config& config) {
      config.isolate = patterns;
      config.timeout = 1s;
      config.log_level = "warn";
      config.log_sink = [&](std::string_view /*level*/, std::string_view line) { heard += line; };
    }));
    return heard;
  };
  CHECK_MENTIONS(warnings_for({}), "plugins.timeout does nothing");
  CHECK_MENTIONS(warnings_for({"blas", "Faulty"}),
                 "\"Faulty\" in plugins.isolate matches no plugin");
  CHECK_FALSE(contains(warnings_for({"faulty"}), "plugins."));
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
