#pragma once

// Waiting with a time limit.

#include <chrono>
#include <functional>
#include <limits>

namespace kerndock {

/// It counts in doubles, so no limit overflows it.
class Deadline {
 public:
  using Seconds = std::chrono::duration<double>;

  /// Throws if `limit`, which is from now, is not a number.
  explicit Deadline(Seconds limit = Seconds(std::numeric_limits<double>::infinity()));

  /// Calls `wait` until it returns true or the time is up, and at least once. That may wait for as
  /// long as it is told. The host can interrupt this between calls.
  [[nodiscard]] bool wait(const std::function<bool(Seconds)>& wait) const;
  /// The same, for what can only be asked after. It asks less often as time goes by.
  [[nodiscard]] bool poll(const std::function<bool()>& is_done) const;

 private:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Seconds limit_;
};

}  // namespace kerndock
