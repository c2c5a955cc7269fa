#pragma once

// The work of a queue's that may yet turn out to have been lost, for its next wait to report.

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/worker/ticket.hpp"

namespace kerndock::backend::worker {

/// One thread at a time may use it.
class Claims {
 public:
  explicit Claims(std::uint64_t queue = 0) : queue_(queue) {}

  void add(const Ticket& ticket);
  /// For the work before another queue's event, but for losses that this one has reported.
  void add(const Claims& others);
  /// Those that are pending, or lost with no word to the host yet.
  [[nodiscard]] std::vector<Ticket> open() const;
  /// A lost one of that worker's, if the host has not yet been told of the failure by any means.
  [[nodiscard]] const Ticket* untold_loss(std::uint64_t worker) const;

  /// For a caller who is told that it has interrupted a call, which ended a worker.
  void forget_interruptions();

  /// Those so far, for an event. What that reports, this will not.
  [[nodiscard]] Claims so_far();
  /// None is pending. Throws if any is lost.
  void report() const;
  /// The same, only once.
  void report_and_forget();

 private:
  struct Claim {
    Ticket ticket;                                  ///< The last of its process.
    std::shared_ptr<std::atomic<bool>> is_heard{};  ///< Null until an event has a copy.
  };

  /// A stream that nobody waits for would otherwise keep every failure.
  static constexpr std::size_t most_told = 8;

  void forget_settled();

  std::uint64_t queue_;
  std::vector<Claim> claims_;
  std::vector<std::uint64_t> heard_of_;  ///< The last few processes whose failures it has reported.
};

}  // namespace kerndock::backend::worker
