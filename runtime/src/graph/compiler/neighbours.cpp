#include "graph/compiler/neighbours.hpp"

#include <utility>

namespace kerndock::graph {

Neighbours::Neighbours(const Dependencies& dependencies) : things_(dependencies.size()) {
  for (std::size_t later = 0; later < things_.size(); ++later) {
    if (dependencies[later].empty()) roots_.insert(later);
    for (const std::size_t earlier : dependencies[later]) {
      things_[later].before.insert(earlier);
      things_[earlier].after.insert(later);
    }
  }
}

void Neighbours::join(const TryJoin& try_join) {
  for (const bool only_links : {true, false}) {
    for (std::size_t later = 0; later < things_.size(); ++later) {
      if (!was_taken_in(later)) offer(later, only_links, try_join);
    }
  }
}

void Neighbours::offer(std::size_t later, bool only_links, const TryJoin& try_join) {
  const std::set<std::size_t>& awaited = before(later);
  if (awaited.size() == 1) {
    const std::size_t earlier = *awaited.begin();
    const bool is_link = things_[earlier].after.size() == 1;
    if ((is_link || !only_links) &&
        try_join(earlier, later, is_link ? Kinship::link : Kinship::branch)) {
      return take_in(earlier, later);
    }
  }
  if (only_links) return;
  for (const std::size_t other : awaited.empty() ? roots_ : things_[*awaited.begin()].after) {
    if (other < later && before(other) == awaited && try_join(other, later, Kinship::sibling)) {
      return take_in(other, later);
    }
  }
}

void Neighbours::take_in(std::size_t earlier, std::size_t later) {
  const Thing gone = std::exchange(things_[later], {.was_taken_in = true});
  roots_.erase(later);
  for (const std::size_t awaited : gone.before) things_[awaited].after.erase(later);
  for (const std::size_t waiter : gone.after) {
    things_[waiter].before.erase(later);
    things_[waiter].before.insert(earlier);
    things_[earlier].after.insert(waiter);
  }
  for (const std::size_t waiter : std::set(things_[earlier].after)) {
    if (!has_longer_way(earlier, waiter)) continue;
    things_[earlier].after.erase(waiter);
    things_[waiter].before.erase(earlier);
  }
}

/// It looks only so far. An edge that follows from others does no harm but to hide a link.
bool Neighbours::has_longer_way(std::size_t from, std::size_t to) const {
  constexpr int most_steps = 64;
  std::set<std::size_t> open = before(to);
  for (int step = 0; step < most_steps && !open.empty(); ++step) {
    const std::size_t latest = open.extract(std::prev(open.end())).value();
    if (latest <= from) break;
    if (before(latest).contains(from)) return true;
    open.insert(before(latest).begin(), before(latest).end());
  }
  return false;
}

}  // namespace kerndock::graph
