#pragma once

// A point in work that is partly this process's and partly its workers'.

#include <memory>
#include <mutex>
#include <vector>

#include "backend/device.hpp"
#include "backend/worker/claims.hpp"
#include "backend/worker/process.hpp"

namespace kerndock::backend::worker {

/// It is reached once each ticket has its verdict, whichever that is.
class MixedEvent final : public Event {
 public:
  struct Place {
    std::shared_ptr<const Event> local{};  ///< Null if this process has no work before it.
    std::vector<Ticket> tickets{};
  };

  MixedEvent() = default;
  explicit MixedEvent(Place place) : place_(std::move(place)) {}

  [[nodiscard]] Place place() const;
  /// To a later place of the same queue.
  void move_to(Place place);

  [[nodiscard]] bool is_reached() const override;
  void wait() const override;
  [[nodiscard]] double milliseconds_since(const Event& start) const override;
  void report_loss() const override { claims.report(); }

  // These are set before any other thread has it.

  Claims claims;
  /// A timed one has the time at which its workers reach it, which they may be yet to give; or the
  /// device of its local event; or both, and the later counts.
  std::shared_ptr<Stamp> stamp;
  std::shared_ptr<Device> device;

 private:
  [[nodiscard]] Clock::time_point time() const;

  const Origin origin_{};
  mutable std::mutex mutex_;
  Place place_;
};

}  // namespace kerndock::backend::worker
