#include "memory/allocation.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/fork.hpp"
#include "kerndock/error.hpp"

namespace kerndock {
namespace {

using LastUse = memory::Ordering::LastUse;

/// What is left of an allocation that has gone.
struct Remains {
  memory::Pool::Block block;
  std::shared_ptr<memory::Pool> pool;  ///< Null for someone else's.
  std::shared_ptr<const void> owner;
  std::vector<LastUse> uses;
};

struct Postponed {
  std::atomic<bool> any{false};
  std::mutex mutex;
  std::vector<Remains> remains;
  std::vector<std::shared_ptr<Allocation>> allocations;
  std::vector<Remains> in_use;  ///< The oldest first.
};

Postponed& postponed() { return of_this_process<Postponed>(); }

std::vector<memory::Point> points_after(std::span<const LastUse> uses) {
  std::vector<memory::Point> points;
  for (const auto& [timeline, tick] : uses) {
    if (!timeline->has_finished(tick)) points.push_back(timeline->point_after(tick));
  }
  return points;
}

/// A free holds up no stream: it goes on one that is behind all the others already, or on none.
void release_on_device(const Remains& remains) {
  for (const LastUse& candidate : remains.uses) {
    const bool is_last = std::all_of(
        remains.uses.begin(), remains.uses.end(),
        [&](const auto& use) { return candidate.timeline->is_behind(*use.timeline, use.tick); });
    if (is_last && candidate.timeline->try_release(*remains.pool, remains.block)) return;
  }
  remains.pool->release_after(points_after(remains.uses), remains.block);
}

void release_after_waiting(const Remains& remains) {
  for (const memory::Point& point : points_after(remains.uses)) point.wait();
  if (remains.pool) remains.pool->release_after({}, remains.block);
}

void release_when_done(std::vector<Remains> all, const memory::Pool* awaited) noexcept;

/// Returns false if the driver fails. What another library's capture is in the way of is put off,
/// and so is what the host won't wait for.
bool try_release(Remains& remains, void (*way)(const Remains&)) noexcept {
  try {
    way(remains);
  } catch (const Error& error) {
    if (error.code() == Code::interrupted) {
      release_when_done({std::move(remains)}, nullptr);
      return true;
    }
    if (error.code() != Code::not_recordable) return false;
    const std::lock_guard lock(postponed().mutex);
    postponed().remains.push_back(std::move(remains));
    postponed().any = true;
  }
  return true;
}

/// If neither way works, the device has faulted or the driver has gone, and memory that may be in
/// use is best left alone.
void release(Remains remains) noexcept {
  if (remains.pool && try_release(remains, release_on_device)) return;
  try_release(remains, release_after_waiting);
}

/// Lets go of each whose work is done, and puts off the others. It waits only for `awaited`.
void release_when_done(std::vector<Remains> all, const memory::Pool* awaited) noexcept {
  std::vector<const memory::Timeline*> busy;  // Their later steps need no asking after.
  const auto is_done = [&](const LastUse& use) {
    if (use.timeline->has_finished(use.tick)) return true;
    if (std::ranges::count(busy, use.timeline.get()) != 0) return false;
    try {
      const memory::Point point = use.timeline->point_after(use.tick);
      if (use.timeline->pool().get() == awaited) point.wait();
      if (point.is_reached()) return true;
    } catch (const Error& error) {
      // A device that has faulted runs nothing more.
      if (error.code() == Code::device_fault) return true;
    }
    busy.push_back(use.timeline.get());
    return false;
  };
  std::vector<Remains> in_use;
  for (Remains& remains : all) {
    if (!std::ranges::all_of(remains.uses, is_done)) {
      in_use.push_back(std::move(remains));
    } else if (remains.pool) {
      release(std::move(remains));
    }
  }
  if (in_use.empty()) return;
  const std::lock_guard lock(postponed().mutex);
  std::ranges::move(in_use, std::back_inserter(postponed().in_use));
  postponed().any = true;
}

std::vector<Remains> take_those_in_use() {
  const std::lock_guard lock(postponed().mutex);
  return std::exchange(postponed().in_use, {});
}

}  // namespace

Allocation::Allocation(memory::Timeline& timeline, std::size_t bytes, bool is_kept)
    : gpu_(timeline.device().info().gpu) {
  release_postponed();
  // The memory exists from this point of the stream on, as if it had been written here.
  order(timeline, timeline.begin_step(), memory::ByteRange::everything(), memory::Access::write);
  block_ = timeline.pool()->allocate(timeline.queue(), bytes, is_kept);
  pool_ = timeline.pool();
}

Allocation::Allocation(std::int32_t gpu, void* data, std::shared_ptr<const void> owner)
    : gpu_(gpu), has_owner_(owner != nullptr), block_{data}, owner_(std::move(owner)) {}

Allocation::Allocation(std::shared_ptr<const void> object)
    : is_object_(true), owner_(std::move(object)) {}

Allocation::~Allocation() {
  if (!pool_ && !owner_) return;
  Remains remains{block_, std::move(pool_), std::move(owner_), ordering_.last_uses()};
  if (is_object_) {
    release_when_done({std::move(remains)}, nullptr);
  } else {
    release(std::move(remains));
  }
}

void Allocation::wait_and_note(memory::Timeline& timeline, memory::Tick tick,
                               memory::ByteRange range, memory::Access access) {
  // First, since a stream that is cleared doesn't come here again until another has written.
  if (timeline.ledger() == nullptr) losses.check_none();
  ordering_.order(timeline, tick, range, access);
}

void Allocation::release_if_finished() {
  for (const auto& [timeline, tick] : ordering_.last_uses()) {
    if (!timeline->has_finished(tick)) return;
  }
  pool_->release_now(block_);
  pool_.reset();
}

void Allocation::postpone(std::shared_ptr<Allocation> allocation) {
  const std::lock_guard lock(postponed().mutex);
  postponed().allocations.push_back(std::move(allocation));
  postponed().any = true;
}

void Allocation::release_postponed() noexcept {
  if (!postponed().any.load(std::memory_order_relaxed)) return;
  std::unique_lock lock(postponed().mutex);
  std::vector<Remains> remains = std::exchange(postponed().remains, {});
  const auto allocations = std::exchange(postponed().allocations, {});
  postponed().any = false;
  lock.unlock();
  for (Remains& each : remains) release(std::move(each));
  release_when_done(take_those_in_use(), nullptr);
}

void Allocation::release_objects_of(const memory::Pool& pool) noexcept {
  release_when_done(take_those_in_use(), &pool);
}

}  // namespace kerndock
