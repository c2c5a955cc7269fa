#pragma once

// Asking the host whether long work is to stop.

#include <atomic>
#include <chrono>

namespace kerndock {

/// How often long work asks.
inline constexpr std::chrono::milliseconds interruption_period{50};

/// Throws `Code::interrupted` if the host's check says so.
void check_interruption();

/// The same, for a busy loop: the host is asked only if it hasn't been for a period.
void check_interruption_if_due(std::chrono::steady_clock::time_point now);

/// The same, for a wait that began at `start`. The host is not asked in its first period,
/// but a thread that works for another looks at once.
void check_interruption_of_wait(std::chrono::steady_clock::time_point start,
                                std::chrono::steady_clock::time_point now);

/// While it lives, this thread works for another's call. The checks above then go by `interrupted`,
/// since the host answers only on its own threads.
class WorkingForAnother {
 public:
  explicit WorkingForAnother(const std::atomic<bool>& interrupted);
  WorkingForAnother(const WorkingForAnother&) = delete;
  WorkingForAnother& operator=(const WorkingForAnother&) = delete;
  ~WorkingForAnother();
};

}  // namespace kerndock
