#pragma once

// Waiting for a point in a stream's work, and timing between two.

#include <chrono>
#include <memory>

#include "kerndock/export.hpp"

namespace kerndock {

struct EventState;

/// A point in a stream's work, from `Stream::event`. It may be shared between threads.
class KERNDOCK_API Event {
 public:
  /// Refers to no point. Using it is an error.
  Event() = default;

  /// Whether the work before it is done, callbacks included.
  [[nodiscard]] bool ready() const;
  /// Waits until it is.
  void synchronize() const;
  /// The same, for at most `limit`, and returns whether it is. With 0 or less it only asks.
  [[nodiscard]] bool synchronize_for(std::chrono::duration<double> limit) const;
  /// Waits for both, and returns the device's time from `start` to this. They are of one device.
  [[nodiscard]] std::chrono::duration<double, std::milli> since(const Event& start) const;

 private:
  friend class Stream;

  [[nodiscard]] const EventState& state() const;

  std::shared_ptr<const EventState> state_;
};

}  // namespace kerndock
