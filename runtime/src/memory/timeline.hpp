#pragma once

// A stream's work as numbered steps, and the marks by which others wait for just one of them.

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/device.hpp"
#include "base/fork.hpp"
#include "memory/ledger.hpp"
#include "memory/point.hpp"
#include "memory/pool.hpp"

namespace kerndock::memory {

/// The tick of work that is yet to come, and that we won't see: after a claim, or in another
/// library's graph. To wait for it is to wait for all that its stream has by then.
inline constexpr Tick still_to_come = UINT64_MAX;

/// The part of a stream that the memory it has used keeps alive: work may still be queued on it
/// after the last `Stream` has gone, and others must be able to wait for that.
///
/// A mark is an event after a step. It costs a tenth of a launch, so a stream starts with none, and
/// to wait for it is to wait for all that it has. Once another needs a step that is not its last,
/// it marks each of the next `marked_steps`.
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  enum class Owner : std::uint8_t {
    runtime,
    adopted,  ///< Another library's stream, which lasts until `close`.
    visited,  ///< Another library's, which may end between any two steps.
  };

  static constexpr std::uint32_t marked_steps = backend::Queue::mark_count;

  Timeline(std::shared_ptr<Pool> pool, std::unique_ptr<backend::Queue> queue, Owner owner);

  [[nodiscard]] backend::Queue& queue() const { return *queue_; }
  [[nodiscard]] const std::shared_ptr<Pool>& pool() const { return pool_; }
  [[nodiscard]] backend::Device& device() const { return pool_->device(); }
  /// The handle that other libraries know it by. Null if the device has no such thing.
  [[nodiscard]] void* native() const { return native_; }
  /// Null unless the device isolates.
  [[nodiscard]] Ledger* ledger() const { return ledger_.get(); }

  // For the thread that gives it work.

  /// Begins a step, or goes on with one. Returns the tick of what that does.
  Tick begin_step() { return owner_ == Owner::runtime ? progress_.current() : begin_their_step(); }
  /// Says that the step uses an allocation. It is marked if the host will wait for just that, or if
  /// it could not be waited for otherwise.
  void note_use(bool host_will_wait) {
    if ((host_will_wait || owner_ == Owner::visited) &&
        steps_to_mark_.load(std::memory_order_relaxed) == 0) {
      steps_to_mark_.store(1, std::memory_order_relaxed);
    }
  }
  void end_step() {
    progress_.queued.store(progress_.current(), std::memory_order_release);
    if (steps_to_mark_.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      mark_step();
    }
  }

  /// Whether another library is capturing it into a graph, so that it is running nothing.
  [[nodiscard]] bool is_captured() const {
    return streams_ != nullptr && streams_->is_captured(native_);
  }
  /// The same, for the step under way. Another library's stream has been asked already.
  [[nodiscard]] bool is_step_captured() const {
    return owner_ == Owner::runtime ? is_captured() : was_captured_;
  }
  /// Whether it is another library's, and was being captured when the last step began.
  [[nodiscard]] bool was_captured() const { return was_captured_; }

  /// Has later work wait for a step of `other`, if it doesn't already. Returns a tick of that one
  /// which is no earlier, and is not `still_to_come`.
  Tick follow(Timeline& other, Tick tick);
  /// Has later work wait for a point of the same device.
  void follow(const Point& point);
  /// The end of its work, where `event` has just been recorded.
  [[nodiscard]] Point point_at(const backend::Event* event) const;
  /// Waits for all of its work.
  void synchronize();
  /// Whether that would return at once.
  [[nodiscard]] bool poll();
  /// Says that it will be given no more work.
  void close() noexcept;

  // For any thread.

  /// The step that is under way, or else the next.
  [[nodiscard]] Tick current() const { return progress_.current(); }
  [[nodiscard]] bool has_finished(Tick tick) const { return progress_.has_finished(tick); }
  /// Whether its later work is sure to come after a step of `other`.
  [[nodiscard]] bool is_behind(const Timeline& other, Tick tick) const;
  /// Whether `point_after` covers a step, which on a visited stream takes its mark.
  [[nodiscard]] bool has_point_after(Tick tick) const;
  /// The earliest that can be had after a step. Throws `not_recordable` if that would have to be in
  /// another library's capture.
  [[nodiscard]] Point point_after(Tick tick);
  /// Frees a block behind its work. Returns false if it can't be given that now.
  [[nodiscard]] bool try_release(Pool& pool, const Pool::Block& block);

  [[nodiscard]] bool is_closed() const { return closed_; }
  /// Whether it is closed and its work is done, so that nothing need wait for it.
  [[nodiscard]] bool is_over();

 private:
  struct Mark {
    const backend::Event* event = nullptr;
    Tick tick = 0;
    std::shared_ptr<const VectorClock> follows;
  };

  Tick begin_their_step();
  void mark_step();
  void note_all_finished();
  [[nodiscard]] bool is_reachable() const;
  [[nodiscard]] bool shares_stream_with(const Timeline& other) const;
  // The caller holds the mutex for these.
  const Mark& add_mark();
  [[nodiscard]] const Mark* find_mark(Tick tick) const;
  [[nodiscard]] const Mark* last_mark() const;

  const std::shared_ptr<Pool> pool_;
  const std::unique_ptr<backend::Queue> queue_;
  backend::QueueProgress& progress_;
  const Owner owner_;
  bool was_captured_ = false;
  std::atomic<bool> closed_{false};
  std::atomic<std::uint32_t> steps_to_mark_{0};
  backend::NativeStreams* const streams_;
  void* const native_;
  const std::unique_ptr<Ledger> ledger_;

  mutable ForkSafeMutex mutex_;
  std::shared_ptr<const VectorClock> follows_;  ///< Only the thread that gives it work sets this.
  std::vector<Mark> marks_;                     ///< A ring, in step with the queue's events.
  std::size_t mark_count_ = 0;
};

}  // namespace kerndock::memory
