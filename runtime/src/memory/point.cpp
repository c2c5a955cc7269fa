#include "memory/point.hpp"

#include <algorithm>

namespace kerndock::memory {

bool VectorClock::covers(const backend::QueueProgress& queue, Tick tick) const {
  return std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.address == &queue && entry.tick >= tick;
  });
}

void VectorClock::raise(const std::shared_ptr<backend::QueueProgress>& queue, Tick tick) {
  if (covers(*queue, tick)) return;
  std::erase_if(entries_, [&](const Entry& entry) {
    const std::shared_ptr<backend::QueueProgress> other = entry.queue.lock();
    return !other || other == queue || other->has_finished(entry.tick);
  });
  if (!queue->has_finished(tick)) entries_.push_back({queue.get(), queue, tick});
}

void VectorClock::merge(const VectorClock& other) {
  for (const Entry& entry : other.entries_) {
    if (const std::shared_ptr<backend::QueueProgress> queue = entry.queue.lock()) {
      raise(queue, entry.tick);
    }
  }
}

void VectorClock::note_finished() const {
  for (const Entry& entry : entries_) {
    if (const std::shared_ptr<backend::QueueProgress> queue = entry.queue.lock()) {
      queue->note_finished(entry.tick);
    }
  }
}

bool Point::is_reached() const {
  if (event != nullptr && !event->is_reached()) return false;
  note_reached();
  return true;
}

void Point::wait() const {
  if (event != nullptr) event->wait();
  note_reached();
}

void Point::note_reached() const {
  queue->note_finished(tick);
  if (follows) follows->note_finished();
}

}  // namespace kerndock::memory
