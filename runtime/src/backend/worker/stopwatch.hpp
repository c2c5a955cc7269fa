#pragma once

// Telling, from looks at a worker now and then, when it has taken too long.

#include <algorithm>
#include <chrono>
#include <optional>

#include "backend/worker/blame.hpp"

namespace kerndock::backend::worker {

/// A call's time runs from when those before it have finished. A host function has one limit for
/// itself and all that it has its worker do.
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
    on_request_ = std::exchange(request_, request) == request ? on_request_ + passed : Seconds();
    const Sequence call = errand.outer != 0 ? errand.outer : request;
    if (std::exchange(call_, call) != call) {
      on_call_ = {};
    } else if (errand.is_call()) {
      on_call_ += passed;
    }
    const Seconds allowed = errand.is_call() ? limit_ * static_cast<double>(calls)
                            : errand.kind == Errand::Kind::loading ? limit_ + to_load
                                                                   : limit_ + for_upkeep;
    const Seconds taken = errand.is_call() ? on_call_ : on_request_;
    return limit_ > Seconds::zero() && taken > allowed ? std::optional(allowed) : std::nullopt;
  }

  /// Whether most of the call's time went to requests before the last.
  [[nodiscard]] bool is_spread() const { return on_request_ < on_call_ / 2; }

 private:
  Seconds limit_;
  Sequence request_ = 0;
  Sequence call_ = 0;
  Seconds on_request_{};
  Seconds on_call_{};
};

}  // namespace kerndock::backend::worker
