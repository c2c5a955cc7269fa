#pragma once

// A runtime that isolates the plugin `faulty`, and trusts the bundled ones.

#include <signal.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {

using namespace std::chrono_literals;

/// False if it hasn't within a minute.
inline bool comes_true(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

inline Config isolating(const std::function<void(Config&)>& change = {}) {
  Config config = Config::from_environment();
  config.plugin_paths = {KERNDOCK_FAULTY};
  config.isolate = {"fault*"};
  config.log_level = "error";
  if (change) change(config);
  return config;
}

inline void isolate_nothing(Config& config) { config.isolate.clear(); }

inline void trust_the_probes(Config& config) {
  config.plugin_paths.emplace_back(KERNDOCK_TEST_PLUGINS "/test_conformance.so");
}

struct Isolating {
  explicit Isolating(const std::function<void(Config&)>& change = {})
      : runtime(isolating(change)) {}

  Runtime runtime;
  Stream stream = runtime.stream();

  Buffer<float> filled(float value, std::size_t count = 3) {
    return stream.upload(Floats(count, value));
  }
  [[nodiscard]] int worker_id() const { return runtime.health().workers.at(0).process_id; }
  /// Waits until the host has seen it go.
  void kill_worker() const {
    ::kill(worker_id(), SIGKILL);
    REQUIRE(comes_true([&] { return worker_id() == 0; }));
  }
  /// Returns once the kernel is running. To drop the result waits for that to end.
  [[nodiscard]] PinnedBuffer<float> start_hang() {
    PinnedBuffer<float> has_begun = stream.allocate_pinned<float>(1);
    has_begun[0] = 0;
    stream.dispatch("hang", has_begun.buffer());
    REQUIRE(comes_true([&] { return has_begun[0] == 1; }));
    return has_begun;
  }
  /// Returns the wait's error.
  Error crash() {
    stream.dispatch("stray", filled(0));
    return error_of([&] { stream.synchronize(); });
  }
};

struct WithTimeLimit : Isolating {
  WithTimeLimit() : Isolating([](Config& config) { config.timeout = 1s; }) {}
};

inline std::string text_of_file(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// Those that have ended and not been reaped too.
inline std::vector<int> child_processes() {
  std::vector<int> ids;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string status = text_of_file(entry.path() / "status");
    if (contains(status, "\nPPid:\t" + std::to_string(::getpid()) + "\n")) {
      ids.push_back(std::stoi(entry.path().filename()));
    }
  }
  return ids;
}

}  // namespace kerndock::test

/// Checks that `statement` throws an `Error` with that code, which blames that kernel.
#define CHECK_BLAMES(statement, expected, culprit, ...)                                 \
  do {                                                                                  \
    const kerndock::Error blame = kerndock::test::error_of([&] { (void)(statement); }); \
    CHECK_MESSAGE(blame.code() == kerndock::Code::expected, std::string(blame.what())); \
    CHECK_MESSAGE(blame.kernel() == (culprit), std::string(blame.what()));              \
    CHECK_MENTIONS(blame.what(), __VA_ARGS__);                                          \
  } while (false)
