#pragma once

// A request that has been sent to a worker, by which to learn its verdict.

#include <cstdint>
#include <memory>
#include <string_view>

#include "kerndock/error.hpp"

namespace kerndock::backend::worker {

class Process;

/// Any thread may use it. If it is done, so is each earlier one of its process.
struct Ticket {
  enum class Verdict : std::uint8_t { pending, done, lost };

  std::shared_ptr<Process> process;
  std::uint64_t request = 0;

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool is_done() const { return verdict() == Verdict::done; }
  [[nodiscard]] bool is_lost() const { return verdict() == Verdict::lost; }
  /// Whether it is lost, and the host has been told why.
  [[nodiscard]] bool is_known_lost() const { return is_reported() && is_lost(); }
  /// Until it is not pending. The host can interrupt it.
  void wait() const;

  // These are for one that is lost.

  /// Whether the host has been told why.
  [[nodiscard]] bool is_reported() const;
  /// What to tell the user of that queue, who will then have been told.
  [[nodiscard]] Error report_to(std::uint64_t queue) const;
  /// The same, for one who would use its results. `refusal` says what can't be done to a buffer.
  [[nodiscard]] Error report_to_user(std::string_view refusal) const;
};

}  // namespace kerndock::backend::worker
