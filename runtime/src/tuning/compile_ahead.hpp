#pragma once

// Compiling the candidates that a search proposes, on other threads, while earlier ones are tried.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "tuning/protocol.hpp"
#include "tuning/search.hpp"

namespace kerndock::tuning {

class CompileAhead {
 public:
  struct Compiled {
    std::size_t candidate = 0;
    Entrant entrant{};
    std::exception_ptr failure{};
  };
  /// Any thread may call it.
  using Compile = std::function<Entrant(std::size_t candidate)>;

  /// It alone uses `search` while it lives. `first` have been taken from that already.
  CompileAhead(Search& search, std::deque<std::size_t> first, Compile compile, std::size_t threads);
  CompileAhead(const CompileAhead&) = delete;
  CompileAhead& operator=(const CompileAhead&) = delete;
  /// It stops the compilers, and waits for them.
  ~CompileAhead();

  /// Waits for the next that is ready. Empty if there are no more, or at `deadline`.
  std::optional<Compiled> next(std::chrono::steady_clock::time_point deadline);
  /// As `Search::tell`. It makes room for another.
  void tell(std::size_t candidate, std::optional<double> time);

 private:
  std::optional<std::size_t> take(std::unique_lock<std::mutex>& lock);
  void work();

  Search& search_;
  std::deque<std::size_t> first_;
  Compile compile_;
  /// Of those that have been proposed and have no time yet. Each was chosen in ignorance of the
  /// rest.
  std::size_t most_under_way_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t under_way_ = 0;
  std::size_t compiling_ = 0;
  bool has_no_more_ = false;
  std::atomic<bool> is_stopped_{false};
  std::deque<Compiled> ready_;
  std::vector<std::thread> threads_;
};

}  // namespace kerndock::tuning
