#pragma once

// A back end's queue of work, which has only what every back end does.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "backend/work.hpp"
#include "base/atomic_max.hpp"

namespace kerndock::backend {

/// A queue's work is numbered from 1, in pieces that its user chooses.
using Tick = std::uint64_t;

/// How far a queue has come. Any thread may use it.
struct QueueProgress {
  /// The last piece that has been given in full. Only the thread that gives it work sets this.
  std::atomic<Tick> queued{0};
  /// The last that the host has seen finish.
  std::atomic<Tick> finished{0};

  /// The piece that is being given, or else the next.
  [[nodiscard]] Tick current() const { return queued.load(std::memory_order_relaxed) + 1; }
  [[nodiscard]] bool has_finished(Tick tick) const {
    return tick <= finished.load(std::memory_order_acquire);
  }
  void note_finished(Tick tick) { raise_to(finished, tick); }
};

/// A point in a queue's work. Any thread may use it.
class Event {
 public:
  virtual ~Event() = default;

  [[nodiscard]] virtual bool is_reached() const = 0;
  virtual void wait() const = 0;
  /// Both are from `timed_event` on one device, are of one type, and have been reached.
  [[nodiscard]] virtual double milliseconds_since(const Event& start) const = 0;
  /// For one that has been reached: throws if work before it was lost with a worker.
  virtual void report_loss() const {}

 protected:
  Event() = default;
  Event(Event&&) = default;
  Event& operator=(Event&&) = default;
};

/// Pinned memory and as much device memory, through which a call's small host arguments travel.
struct StagingBuffer {
  static constexpr std::size_t bytes = std::size_t{256} << 10;

  std::byte* host = nullptr;
  std::byte* device = nullptr;
};

/// Work that is done in order. One thread at a time queues it, but any thread may call `release`,
/// `wait_for` and `is_idle`; and `mark`, one at a time.
class Queue : public Sink {
 public:
  /// How many events `mark` has.
  static constexpr std::size_t mark_count = 1024;

  /// A queue that wraps another shares that one's.
  explicit Queue(std::shared_ptr<QueueProgress> shared = std::make_shared<QueueProgress>())
      : progress(std::move(shared)) {}

  const std::shared_ptr<QueueProgress> progress;

  /// Runs `action` now, with the device made current for it.
  virtual void enter(const std::function<void()>& action) = 0;
  virtual void replay(const DeviceGraph& graph) = 0;

  /// `bytes` is not 0.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;

  /// `source` may be changed once this returns.
  virtual void upload(void* target, const void* source, std::size_t bytes) = 0;
  /// `target` is filled by the next `synchronize`.
  virtual void download(void* target, const void* source, std::size_t bytes) = 0;
  /// The host's memory must stay as it is until the next `synchronize`.
  virtual void copy_rows(const RowCopy& copy) = 0;
  /// The queue's own, whose halves `copy` takes. They are null where it wouldn't pay.
  virtual StagingBuffer staging_buffer() = 0;

  /// Moves one of the queue's own events, which last as long as it does, to the end of its work.
  /// They are first used in the order of their indices.
  virtual const Event& mark(std::size_t index) = 0;
  /// A new event there.
  virtual std::unique_ptr<Event> timed_event() = 0;
  /// The same, with no time, and a thread that waits for it sleeps.
  virtual std::unique_ptr<Event> blocking_event() = 0;
  /// Has later work wait for an event of the same device. Where that is of another kind of queue,
  /// the caller may have to.
  virtual void wait_for(const Event& event) = 0;
  /// After that: has its next wait throw what the event's `report_loss` would, or else throws now.
  virtual void inherit_losses(const Event& event) { event.report_loss(); }
  virtual void synchronize() = 0;
  /// Whether that would return at once. It throws what that would.
  [[nodiscard]] virtual bool poll() = 0;
  /// The same, but false for a queue that has failed or is being captured.
  [[nodiscard]] virtual bool is_idle() = 0;

  /// Says that it will be given no more work but releases.
  virtual void close() noexcept = 0;
};

}  // namespace kerndock::backend
