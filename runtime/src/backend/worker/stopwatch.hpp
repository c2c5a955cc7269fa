#pragma once

// Telling, from looks at a worker now and then, when it has taken too long.

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "backend/worker/blame.hpp"

namespace kerndock::backend::worker {

/// A request's time runs from when those before it have finished.
class Stopwatch {
 public:
  /// What a library has beyond the limit, to open or to close.
  static constexpr Seconds to_load{5};
  /// The same for the driver, which may be compiling PTX.
  static constexpr Seconds for_upkeep{300};

  /// A `limit` of 0 is none.
  explicit Stopwatch(Seconds limit) : limit_(limit) {}

  /// How long to leave between looks.
  [[nodiscard]] std::chrono::milliseconds period() const {
    const double wanted = limit_ > Seconds::zero() ? limit_.count() * 1000 / 16 : 50;
    return std::chrono::milliseconds(static_cast<int>(std::clamp(wanted, 1.0, 50.0)));
  }

  /// `errand` is the first that is unfinished, and `calls` of them may have run since the last
  /// note. Returns how long it was allowed, if that has passed.
  std::optional<Seconds> look(Sequence request, const Errand& errand, std::size_t calls,
                              Seconds since_last) {
    // While the host was stopped, so may the worker have been.
    const Seconds passed = std::min<Seconds>(since_last, 4 * period());
    taken_ = std::exchange(request_, request) == request ? taken_ + passed : Seconds();
    const Seconds allowed = errand.is_call() ? limit_ * static_cast<double>(calls)
                            : errand.kind == Errand::Kind::loading ? limit_ + to_load
                                                                   : limit_ + for_upkeep;
    return limit_ > Seconds::zero() && taken_ > allowed ? std::optional(allowed) : std::nullopt;
  }

 private:
  Seconds limit_;
  Sequence request_ = 0;
  Seconds taken_{};
};

/// For a host function that keeps asking questions, so that no one request of it takes long.
class LapTimer {
 public:
  /// A `limit` of 0 is none.
  explicit LapTimer(Seconds limit) : limit_(limit) {}

  /// At each question. Returns whether the time has run out.
  bool lap(Clock::time_point now) {
    // A long one may be spent on loading code, or behind other streams' work.
    taken_ += std::min<Seconds>(now - std::exchange(last_, now), limit_ / 16);
    return taken_ > limit_;
  }

 private:
  Seconds limit_;
  Clock::time_point last_ = Clock::now();
  Seconds taken_{};
};

}  // namespace kerndock::backend::worker
