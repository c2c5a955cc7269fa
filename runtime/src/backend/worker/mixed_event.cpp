#include "backend/worker/mixed_event.hpp"

#include <algorithm>

#include "backend/worker/inheritance.hpp"

namespace kerndock::backend::worker {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// Sets the device's clock by the host's. A thread that is held up meanwhile makes the result late.
Clock::time_point by_the_hosts_clock(const Event& event, Device& device) {
  const std::unique_ptr<Queue> aside = device.make_queue(0);
  Clock::time_point earliest = Clock::time_point::max();
  for (int tries = 0; tries < 3; ++tries) {
    const Clock::time_point before = Clock::now();
    const std::unique_ptr<Event> now = aside->timed_event();
    now->wait();
    const Clock::time_point after = Clock::now();
    const Milliseconds ago(now->milliseconds_since(event));
    earliest = std::min(earliest, after - std::chrono::round<Clock::duration>(ago));
    if (after - before < Milliseconds(1)) break;
  }
  return earliest;
}

}  // namespace

MixedEvent::Place MixedEvent::place() const {
  check_not_inherited(origin_);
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
  if (local) local->wait();  // First, so that an interruption leaves only workers running.
  for (const Ticket& ticket : tickets) ticket.wait();
}

Clock::time_point MixedEvent::time() const {
  const auto [local, tickets] = place();
  Clock::time_point latest = stamp ? stamp->load() : Clock::time_point::min();
  for (const Ticket& ticket : tickets) {
    if (ticket.is_lost()) latest = std::max(latest, ticket.process->end_time());
  }
  return local ? std::max(latest, by_the_hosts_clock(*local, *device)) : latest;
}

double MixedEvent::milliseconds_since(const Event& start) const {
  const auto& from = static_cast<const MixedEvent&>(start);
  if (!stamp && !from.stamp) return place().local->milliseconds_since(*from.place().local);
  return Milliseconds(time() - from.time()).count();
}

}  // namespace kerndock::backend::worker
