#include "backend/worker/mixed_event.hpp"

#include <algorithm>

#include "backend/worker/process.hpp"

namespace kerndock::backend::worker {

using Milliseconds = std::chrono::duration<double, std::milli>;

MixedEvent::Place MixedEvent::place() const {
  origin_.check_not_inherited();
  const std::lock_guard lock(mutex_);
  return place_;
}

void MixedEvent::move_to(Place place) {
  const std::lock_guard lock(mutex_);
  std::swap(place_, place);
}

bool MixedEvent::is_reached() const {
  const auto [local, tickets] = place();
  return std::ranges::count(tickets, Ticket::Verdict::pending, &Ticket::verdict) == 0 &&
         (!local || local->is_reached());
}

void MixedEvent::wait() const {
  const auto [local, tickets] = place();
  for (const Ticket& ticket : tickets) ticket.wait();
  if (local) local->wait();
}

Clock::time_point MixedEvent::time() const {
  const auto [local, tickets] = place();
  Clock::time_point latest = stamp ? stamp->load() : Clock::time_point::min();
  for (const Ticket& ticket : tickets) {
    if (ticket.is_lost()) latest = std::max(latest, ticket.process->end_time());
  }
  if (!local) return latest;
  // The device's clock is not the host's, so this sets one by the other.
  const std::unique_ptr<Queue> aside = device->make_queue(0);
  const std::unique_ptr<Event> now = aside->timed_event();
  now->wait();
  const Clock::time_point host_now = Clock::now();
  const Milliseconds ago(now->milliseconds_since(*local));
  return std::max(latest, host_now - std::chrono::round<Clock::duration>(ago));
}

double MixedEvent::milliseconds_since(const Event& start) const {
  const auto& from = static_cast<const MixedEvent&>(start);
  if (!stamp && !from.stamp) return place().local->milliseconds_since(*from.place().local);
  return Milliseconds(time() - from.time()).count();
}

}  // namespace kerndock::backend::worker
