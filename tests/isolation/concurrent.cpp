// Many threads with one worker, while that fails again and again.

#include <atomic>

#include "isolation/isolating.hpp"

namespace kerndock::test {
namespace {

/// Each call is right, or says that it was lost. Returns how many were wrong.
int work_through_failures(Stream stream, const std::atomic<bool>& is_over,
                          std::atomic<int>& rounds) {
  int wrong = 0;
  for (float value = 0; !is_over; ++value) {
    const auto x = stream.allocate<float>(3);
    const auto y = stream.allocate<float>(3);
    try {
      stream.dispatch("own_arrays", x);
      stream.dispatch("set", value, y);
      stream.dispatch("saxpy", 1, x, y, y);
      stream.dispatch("bump", y);
      std::ignore = stream.event();
      wrong += stream.download(y) != Floats{value + 4, value + 7, value + 10} ? 1 : 0;
      ++rounds;
    } catch (const Error& error) {
      wrong += error.code() != Code::data_lost || error.kernel() != "faulty.trap" ? 1 : 0;
    }
  }
  return wrong;
}

TEST_CASE_FIXTURE(
    Isolating, "threads that share a failing worker get right results or errors, and never hang") {
  std::atomic<bool> is_over{false};
  std::atomic<int> rounds{0};
  std::atomic<int> wrong{0};
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 3; ++thread) {
    threads.emplace_back(
        [&] { wrong += work_through_failures(runtime.stream(), is_over, rounds); });
  }
  for (int failure = 0; failure < 15; ++failure) {
    const int before = rounds;
    CHECK(comes_true([&] { return rounds > before + 6; }));
    runtime.trim_memory();
    // A stray write would land in ThreadSanitizer's own memory.
    stream.dispatch("trap", filled(0));
    CHECK_BLAMES(stream.synchronize(), kernel_failed, "faulty.trap", "");
  }
  is_over = true;
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace kerndock::test
