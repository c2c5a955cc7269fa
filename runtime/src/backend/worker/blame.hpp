#pragma once

// Working out, from what a worker left behind, which request ended it, and saying so.

#include <atomic>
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
    host_code,  ///< A host function, up to its next question.
    loading,    ///< Opening or closing a library, which runs the plugin's code.
    upkeep,     ///< It runs none of that.
  };

  Kind kind = Kind::upkeep;
  /// A call's kernel; or else what the worker is doing, such as `starting`.
  std::shared_ptr<const std::string> name;
  /// The queue that it is for, or 0.
  std::uint64_t queue = 0;
  /// The host function under which it was made, if there was one: its first request, and its name.
  Sequence outer = 0;
  std::shared_ptr<const std::string> outer_name{};
  /// Where the time of its end goes, if that is wanted.
  std::shared_ptr<std::atomic<Clock::time_point>> stamp{};

  static Errand doing(Kind kind, std::string what) {
    return {kind, std::make_shared<const std::string>(std::move(what))};
  }
  [[nodiscard]] bool is_call() const { return kind == Kind::launch || kind == Kind::host_code; }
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
  /// How long it was allowed, if it was killed for taking longer.
  std::optional<Seconds> overdue{};
  /// If so, whether the time went to the many requests of a host function, and not to one.
  bool is_outer_overdue = false;
  /// Why the host killed it, if it did for another reason.
  std::optional<Error> stopped{};
};

struct Failure {
  Code code = Code::kernel_failed;
  std::string message;
  std::string kernel{};     ///< Empty if no call is known to be to blame.
  std::uint64_t queue = 0;  ///< That call's, or 0.
  Sequence request = 0;     ///< The one that it was busy with, or would have been next.
};

Failure blame(const Evidence& evidence);

/// A worker's word for a code, which is `kernel_failed` if there is no such.
Code checked_code(std::uint32_t code);

}  // namespace kerndock::backend::worker
