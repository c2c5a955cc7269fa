#pragma once

// A point in a stream's work, with all the other streams' work that is known to come before it.

#include <memory>
#include <vector>

#include "backend/queue.hpp"

namespace kerndock::memory {

using backend::Tick;

/// For each of some queues, a tick. It doesn't keep them alive.
class VectorClock {
 public:
  /// Whether it has that tick of the queue, or a later one.
  [[nodiscard]] bool covers(const backend::QueueProgress& queue, Tick tick) const;

  /// These two also forget what has finished.
  void raise(const std::shared_ptr<backend::QueueProgress>& queue, Tick tick);
  void merge(const VectorClock& other);

  /// Says that the host has seen all of it finish.
  void note_finished() const;

 private:
  struct Entry {
    const backend::QueueProgress* address;  ///< No other has it while `queue` is held.
    std::weak_ptr<backend::QueueProgress> queue;
    Tick tick;
  };

  std::vector<Entry> entries_;
};

/// Any thread may use it.
struct Point {
  const backend::Event* event = nullptr;  ///< Null if there is nothing to wait for.
  std::shared_ptr<backend::QueueProgress> queue;
  Tick tick = 0;                               ///< The last that comes before it.
  std::shared_ptr<const VectorClock> follows;  ///< It may be null.

  /// These two note what the host has then seen finish.
  [[nodiscard]] bool is_reached() const;
  void wait() const;
  void note_reached() const;
};

}  // namespace kerndock::memory
