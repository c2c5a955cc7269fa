#include "memory/timeline.hpp"

#include <utility>

#include "base/fail.hpp"

namespace kerndock::memory {
namespace {

constexpr std::size_t ring_size = backend::Queue::mark_count;

}  // namespace

Timeline::Timeline(std::shared_ptr<Pool> pool, std::unique_ptr<backend::Queue> queue, Owner owner)
    : pool_(std::move(pool)),
      queue_(std::move(queue)),
      progress_(*queue_->progress),
      owner_(owner),
      streams_(pool_->device().native_streams()),
      native_(streams_ != nullptr ? streams_->stream_of(*queue_) : nullptr),
      ledger_(pool_->device().info().can.isolates ? std::make_unique<Ledger>(*queue_) : nullptr) {}

Tick Timeline::begin_their_step() {
  was_captured_ = is_captured();
  return was_captured_ ? still_to_come : progress_.current();
}

void Timeline::mark_step() {
  steps_to_mark_.store(steps_to_mark_.load(std::memory_order_relaxed) - 1,
                       std::memory_order_relaxed);
  if (is_step_captured()) return;
  const std::lock_guard lock(mutex_);
  add_mark();
}

const Timeline::Mark& Timeline::add_mark() {
  // Starting again keeps a stream that is often waited for to a few events.
  if (const Mark* last = last_mark(); last != nullptr && has_finished(last->tick)) mark_count_ = 0;
  const std::size_t index = mark_count_ % ring_size;
  const Tick tick = progress_.queued;
  const backend::Event& event = queue_->mark(index);
  marks_.reserve(ring_size);
  Mark& mark = index < marks_.size() ? marks_[index] : marks_.emplace_back();
  mark.event = &event;
  mark.tick = tick;
  mark.follows = follows_;
  ++mark_count_;
  return mark;
}

const Timeline::Mark* Timeline::last_mark() const {
  return mark_count_ != 0 ? &marks_[(mark_count_ - 1) % ring_size] : nullptr;
}

const Timeline::Mark* Timeline::find_mark(Tick tick) const {
  std::size_t first = mark_count_ - std::min(mark_count_, ring_size);
  for (std::size_t end = mark_count_; first < end;) {
    const std::size_t middle = first + (end - first) / 2;
    if (marks_[middle % ring_size].tick < tick) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first < mark_count_ ? &marks_[first % ring_size] : nullptr;
}

/// Whether any thread may use its stream now. The handle of one that has ended is soon another's.
bool Timeline::is_reachable() const {
  return owner_ == Owner::runtime || (owner_ == Owner::adopted && !closed_);
}

bool Timeline::shares_stream_with(const Timeline& other) const {
  return streams_ != nullptr && other.native_ == native_ && other.is_reachable() &&
         other.device().info().gpu == device().info().gpu;
}

bool Timeline::has_point_after(Tick tick) const {
  const std::lock_guard lock(mutex_);
  return is_reachable() || find_mark(tick) != nullptr;
}

Point Timeline::point_after(Tick tick) {
  const std::lock_guard lock(mutex_);
  const Mark* mark = find_mark(tick);
  if (mark == nullptr && is_reachable()) {
    // Waiting for it would pull the other stream into the capture.
    if (is_captured()) {
      fail(Code::not_recordable,
           "another library is capturing a stream that has used it, so no other can wait for that");
    }
    mark = &add_mark();
  }
  if (mark == nullptr) mark = last_mark();
  if (mark == nullptr) return {nullptr, queue_->progress, 0, nullptr};
  return {mark->event, queue_->progress, mark->tick, mark->follows};
}

Point Timeline::point_at(const backend::Event* event) const {
  return {event, queue_->progress, progress_.queued, follows_};
}

bool Timeline::is_behind(const Timeline& other, Tick tick) const {
  if (&other == this || other.has_finished(tick)) return true;
  const std::lock_guard lock(mutex_);
  return follows_ && follows_->covers(other.progress_, tick);
}

Tick Timeline::follow(Timeline& other, Tick tick) {
  if (is_behind(other, tick)) return tick;
  if (shares_stream_with(other)) return std::min(tick, other.progress_.queued.load());
  const Point point = other.point_after(tick);
  follow(point);
  if (tick < other.progress_.queued && other.is_reachable()) other.steps_to_mark_ = marked_steps;
  return point.tick;
}

void Timeline::follow(const Point& point) {
  if (point.event != nullptr) queue_->wait_for(*point.event);
  const auto follows = std::make_shared<VectorClock>(follows_ ? *follows_ : VectorClock());
  follows->raise(point.queue, point.tick);
  if (point.follows) follows->merge(*point.follows);
  const std::lock_guard lock(mutex_);
  follows_ = follows;
}

void Timeline::synchronize() {
  queue_->synchronize();
  note_all_finished();
}

bool Timeline::poll() {
  if (!queue_->poll()) return false;
  note_all_finished();
  return true;
}

void Timeline::note_all_finished() {
  progress_.note_finished(progress_.queued);
  if (follows_) follows_->note_finished();
}

bool Timeline::try_release(Pool& pool, const Pool::Block& block) {
  const std::lock_guard lock(mutex_);
  // Another runtime's queue has another allocator.
  if (&pool != pool_.get() || !is_reachable() || is_captured()) return false;
  pool.release(*queue_, block);
  return true;
}

void Timeline::close() noexcept {
  queue_->close();
  if (!mutex_.lock_unless_abandoned()) return;
  const std::lock_guard lock(mutex_, std::adopt_lock);
  // This is the last chance to mark an adopted stream. If the device has faulted, there is no need.
  try {
    if (owner_ == Owner::adopted && !is_captured()) add_mark();
  } catch (const Error&) {
  }
  closed_ = true;
}

bool Timeline::is_over() {
  if (!closed_) return false;
  if (owner_ == Owner::runtime) return queue_->is_idle();
  try {
    return point_after(still_to_come).is_reached();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace kerndock::memory
