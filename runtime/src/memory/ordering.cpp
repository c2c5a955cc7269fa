#include "memory/ordering.hpp"

#include <algorithm>

namespace kerndock::memory {

Tick Ordering::Use::conflicting(Access access) const {
  const Tick written = ticks[static_cast<std::size_t>(Access::write)];
  const Tick read = ticks[static_cast<std::size_t>(Access::read)];
  return access == Access::write ? std::max(written, read) : written;
}

void Ordering::Use::make_spare() {
  user = nullptr;
  cleared = Clearance::none;
  range = {};
  for (std::atomic<Tick>& tick : ticks) tick = 0;
  timeline.reset();
}

template <class Visit>
void Ordering::for_each_use(const Visit& visit) {
  for (Use* use = &first_; use != nullptr; use = use->next) {
    if (use->timeline) visit(*use);
  }
}

void Ordering::wait_for(Use& other, Timeline& timeline, ByteRange range, Access access) {
  const Tick followed = timeline.follow(*other.timeline, other.conflicting(access));
  other.cleared =
      access == Access::write ? Clearance::none : std::min(other.cleared.load(), Clearance::read);
  if (access != Access::write) return;
  // Whoever comes later follows this write, and so all of the other's work too.
  if (other.timeline->is_closed() && range.contains(other.range)) return other.make_spare();
  // Another's write ends a claim.
  for (std::atomic<Tick>& tick : other.ticks) {
    Tick expected = still_to_come;
    tick.compare_exchange_strong(expected, followed);
  }
}

bool Ordering::needs_no_wait(const Timeline& timeline, Access access) {
  bool is_behind_all = true;
  for_each_use([&](const Use& use) {
    is_behind_all = is_behind_all && timeline.is_behind(*use.timeline, use.conflicting(access));
  });
  return is_behind_all;
}

Ordering::Use* Ordering::find(const Timeline* user, ByteRange range) {
  Use* use = &first_;
  while (use != nullptr && (use->user != user || use->range != range)) use = use->next;
  return use;
}

std::size_t Ordering::count_uses(const Timeline& timeline) {
  std::size_t count = 0;
  for_each_use([&](const Use& use) { count += use.user == &timeline ? 1 : 0; });
  return count;
}

void Ordering::merge_oldest(const Timeline& timeline) {
  std::array<Use*, 2> oldest{};
  const auto is_older = [](const Use* use, const Use* than) {
    return than == nullptr || use->conflicting(Access::write) < than->conflicting(Access::write);
  };
  for_each_use([&](Use& use) {
    if (use.user != &timeline || !is_older(&use, oldest[1])) return;
    oldest[1] = &use;
    if (is_older(oldest[1], oldest[0])) std::swap(oldest[0], oldest[1]);
  });
  const auto [gone, kept] = oldest;
  kept->cleared = Clearance::none;
  kept->range = kept->range.hull(gone->range);
  for (const Access access : {Access::read, Access::write}) {
    kept->note(gone->ticks[static_cast<std::size_t>(access)], access);
  }
  gone->make_spare();
}

Ordering::Use& Ordering::add(Timeline& timeline, ByteRange range) {
  // Or memory that is never written again would keep every stream that ever read it.
  for_each_use([](Use& use) {
    if (use.timeline->is_over()) use.make_spare();
  });
  Use* use = find(nullptr, {});
  if (use == nullptr) {
    use = &others_.emplace_front();
    use->next = first_.next.load();
    first_.next = use;
  }
  use->range = range;
  use->timeline = timeline.shared_from_this();
  use->user = &timeline;
  return *use;
}

void Ordering::order(Timeline& timeline, Tick tick, ByteRange range, Access access) {
  if (range.empty()) return;
  const std::lock_guard lock(mutex_);
  const bool is_full = count_uses(timeline) >= most_ranges;
  // Many slices that no other stream is at are best taken as one, which needs no lock next time.
  if (is_full && find(&timeline, range) == nullptr && needs_no_wait(timeline, access)) {
    range = ByteRange::everything();
  }
  for_each_use([&](Use& other) {
    if (other.user != &timeline && other.range.overlaps(range)) {
      wait_for(other, timeline, range, access);
    }
  });
  Use* own = find(&timeline, range);
  if (own == nullptr) {
    if (is_full) merge_oldest(timeline);
    own = &add(timeline, range);
  }
  own->cleared = std::max(own->cleared.load(), clearance_for(access));
  own->note(tick, access);
}

std::vector<Ordering::LastUse> Ordering::last_uses() {
  std::vector<LastUse> all;
  for_each_use([&](const Use& use) {
    const auto same = std::find_if(
        all.begin(), all.end(), [&](const LastUse& last) { return last.timeline == use.timeline; });
    LastUse& last = same != all.end() ? *same : all.emplace_back(LastUse{use.timeline, 0});
    last.tick = std::max(last.tick, use.conflicting(Access::write));
  });
  return all;
}

}  // namespace kerndock::memory
