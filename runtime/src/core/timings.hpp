#pragma once

// The times of a runtime's calls in one process: their totals, and the trace.

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/growing_file.hpp"
#include "base/log.hpp"
#include "kerndock/reports.hpp"
#include "memory/timeline.hpp"

namespace kerndock {

/// Any thread may use it.
class Timings {
 public:
  /// `trace` may be empty, and may hold `{pid}` and its like. Relative to `base`.
  Timings(const fs::path& trace, const fs::path& base, const Log& log);
  Timings(const Timings&) = delete;
  Timings& operator=(const Timings&) = delete;
  ~Timings();

  /// `work` gives `timeline` one call of `name`.
  void time(const std::string& name, memory::Timeline& timeline, const std::function<void()>& work);

  /// Waits for the calls so far, and writes them to the trace.
  std::vector<KernelStats> stats();

 private:
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;

  struct Timed {
    std::string name;
    std::string device;
    int stream;
    Clock::time_point began;
    Clock::time_point returned;
    std::shared_ptr<backend::Event> start;
    std::shared_ptr<backend::Event> end;
    bool may_never_end;
  };
  /// An event, and when it was reached by the host's clock.
  struct Anchor {
    std::shared_ptr<backend::Event> event;
    Microseconds time{};
  };

  // The caller holds the mutex for these.
  /// Takes in the oldest calls, up to one that hasn't finished.
  void settle_oldest();
  /// Takes in all that have finished.
  void settle_all();
  void take_in(const Timed& call);
  void add_to_trace(const Timed& call, Microseconds device_time);
  void flush_trace();
  /// Lets go of `lock` first: the log may call the host.
  void warn_of_losses(std::unique_lock<std::mutex>& lock);

  /// So that the trace is up to date while no call comes.
  void flush_now_and_then();

  const Log& log_;
  std::mutex mutex_;
  std::deque<Timed> pending_;
  std::map<std::string, KernelStats> totals_;
  std::map<const backend::Queue*, int> streams_;
  std::map<std::string, Anchor> anchors_;  ///< By device.

  std::optional<GrowingFile> trace_;
  std::string unwritten_;
  bool is_failing_ = false;
  std::string loss_;  ///< Why the trace began to lose events, until the log is told.
  bool is_ending_ = false;
  std::condition_variable has_news_;
  std::thread flusher_;
};

}  // namespace kerndock
