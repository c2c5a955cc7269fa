#pragma once

// Running part of a test in a forked child.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "support/checks.hpp"

namespace kerndock::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/// Unlike the C library's, these allocators stay locked in a child if another thread is in them.
inline constexpr bool forks_need_quiet = true;
#else
inline constexpr bool forks_need_quiet = false;
#endif

inline bool other_threads_sleep() {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  return std::ranges::all_of(threads, [](const std::filesystem::directory_entry& thread) {
    std::string stat;  // "ID (NAME) STATE ...", or nothing if it has just ended.
    std::getline(std::ifstream(thread.path() / "stat"), stat);
    return thread.path().filename() == std::to_string(::gettid()) || contains(stat, ") S ");
  });
}

/// False if they haven't within a minute. One may be woken during a look, so it takes two.
inline bool wait_until_other_threads_sleep() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  for (int looks = 0; looks < 2; looks = other_threads_sleep() ? looks + 1 : 0) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

/// The status, as `waitpid` gives it, of a child that exits with what `work` returns. One that
/// hangs is ended by `SIGALRM` after two minutes. It is -1 if there can be no child.
template <class Work>
int status_of_child(const Work& work) {
  if (forks_need_quiet) CHECK(wait_until_other_threads_sleep());
  const pid_t child = ::fork();
  if (child < 0) return -1;
  if (child == 0) {
    ::alarm(120);
    try {
      std::_Exit(work());
    } catch (...) {
      std::_Exit(EXIT_FAILURE);
    }
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

template <class Condition>
bool holds_in_child(const Condition& condition) {
  return status_of_child([&] { return condition() ? EXIT_SUCCESS : EXIT_FAILURE; }) == 0;
}

}  // namespace kerndock::test
