#pragma once

// Counts, times, traces and waits for dispatches, as far as the config asks.

#include <atomic>
#include <chrono>
#include <deque>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/reports.hpp"
#include "memory/timeline.hpp"

namespace kerndock {

/// Any thread may use it.
class Monitor {
 public:
  /// Null if the config asks for none of that, and no profiler is attached.
  static std::unique_ptr<Monitor> make(const Config& config);

  explicit Monitor(const Config& config);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  /// `work` gives `timeline` one call of `name`.
  void observe(const std::string& name, memory::Timeline& timeline,
               const std::function<void()>& work);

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
  };
  /// An event, and when it was reached by the host's clock.
  struct Anchor {
    std::shared_ptr<backend::Event> event;
    Microseconds time{};
  };

  void time(const std::string& name, memory::Timeline& timeline, const std::function<void()>& work);
  /// Takes in the calls that have finished, and waits until at most `left` remain.
  void settle(std::size_t left);
  void trace(const Timed& call, Microseconds device_time);
  void flush_trace();

  const bool is_timing_;
  const bool is_synchronous_;
  const Clock::time_point born_ = Clock::now();
  std::atomic<std::uint64_t> calls_{0};
  std::atomic<bool> has_blamed_{false};
  std::mutex mutex_;
  std::deque<Timed> pending_;
  std::map<std::string, KernelStats> totals_;
  std::map<const backend::Queue*, int> streams_;
  std::map<std::string, Anchor> anchors_;  ///< By device.
  std::ofstream trace_;
  std::uint64_t traced_ = 0;
};

}  // namespace kerndock
