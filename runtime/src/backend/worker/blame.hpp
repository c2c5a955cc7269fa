#pragma once

// Working out, from what a worker left behind, which request ended it, and saying so.

#include <chrono>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "backend/worker/board.hpp"
#include "base/child.hpp"
#include "kerndock/error.hpp"

namespace kerndock::backend::worker {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// What the host keeps of a request, until that has finished.
struct Errand {
  enum class Kind : std::uint8_t {
    launch,     ///< A kernel, or other work of its call.
    host_code,  ///< A host function, up to its first question.
    resumed,    ///< The same, from an answer on. The device may still be at its earlier calls.
    loading,    ///< Opening a library or letting something go, which runs the plugin's code.
    upkeep,     ///< It runs none of that.
  };

  Kind kind = Kind::upkeep;
  /// A call's kernel; or else what the worker is doing, such as `starting`.
  std::shared_ptr<const std::string> name;
  /// The queue that it is for, or 0.
  std::uint64_t queue = 0;
  /// Whether it was made while a host function was under way.
  bool is_within_call = false;
  /// Whether the worker notes on the board when those before it had finished.
  bool notes_time = false;

  static Errand doing(Kind kind, std::string what) {
    return {kind, std::make_shared<const std::string>(std::move(what))};
  }
  [[nodiscard]] bool is_call() const { return kind != Kind::loading && kind != Kind::upkeep; }
};

/// What there is to go by, once a worker has gone.
struct Evidence {
  std::string plugin;  ///< Empty for a spare.
  Sequence finished = 0;
  const std::deque<Errand>& unfinished;
  /// Whether the end of each was noted, and not only of some.
  bool is_exact = true;

  // From the board, so they may be anything.
  Sequence begun = 0;
  LastWords last_words{};

  Child::End end{};
  /// Why the host killed it, if it did.
  std::optional<Error> stopped{};
  /// The host function that it was killed for, which may have had no request under way.
  std::optional<Errand> stopped_in{};

  [[nodiscard]] bool is_overdue() const { return stopped && stopped->code() == Code::timed_out; }
};

struct Failure {
  Code code = Code::kernel_failed;
  std::string message;
  std::string kernel{};     ///< Empty if no call is known to be to blame.
  std::uint64_t queue = 0;  ///< That call's, or 0.
  /// Whether the host ended it, at the cost of just the call that was then refused.
  bool is_interruption = false;
};

Failure blame(const Evidence& evidence);

/// The reason to stop a worker that was allowed so long.
Error overdue(Seconds allowed);

/// A worker's word for a code, which is `kernel_failed` if there is no such.
Code checked_code(std::uint32_t code);

}  // namespace kerndock::backend::worker
