#pragma once

// Memory that a device can reach. It is let go after the work that uses it, on whichever streams.

#include <cstddef>
#include <cstdint>
#include <memory>

#include "memory/losses.hpp"
#include "memory/ordering.hpp"
#include "memory/timeline.hpp"

namespace kerndock {

class Allocation : public std::enable_shared_from_this<Allocation> {
 public:
  /// From the timeline's pool, as part of its current step.
  Allocation(memory::Timeline& timeline, std::size_t bytes, bool is_kept = false);
  /// Someone else's. If there is an `owner`, the destructor waits for the work before dropping it.
  Allocation(std::int32_t gpu, void* data, std::shared_ptr<const void> owner);
  /// No memory, but an object that work uses. Nobody waits for that work: once it is done, a later
  /// `release_postponed` drops the object.
  explicit Allocation(std::shared_ptr<const void> object);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] void* data() const { return block_.data; }
  /// 0 for someone else's.
  [[nodiscard]] std::size_t bytes() const { return block_.bytes; }
  /// Whose memory it is, as `DeviceInfo::gpu` says it.
  [[nodiscard]] std::int32_t gpu() const { return gpu_; }
  [[nodiscard]] bool is_of(const memory::Pool& pool) const { return pool_.get() == &pool; }

  /// Has `timeline` wait for the work that conflicts with an access, and notes that at `tick`.
  void order(memory::Timeline& timeline, memory::Tick tick, memory::ByteRange range,
             memory::Access access) {
    if (!ordering_.try_note(timeline, tick, range, access)) [[unlikely]] {
      wait_and_note(timeline, tick, range, access);
    }
    timeline.note_use(has_owner_);
  }

  /// For one of the pool's that will be used no more: frees it at once, if its work is known to be
  /// done.
  void release_if_finished();

  /// Keeps it until `release_postponed`. This doesn't use the device.
  static void postpone(std::shared_ptr<Allocation> allocation);
  /// Frees what had to be put off, if it now can be: nothing can wait for a stream while another
  /// library captures it.
  static void release_postponed() noexcept;
  /// Waits for the pool's streams to finish with the objects that have been let go, and drops them.
  static void release_objects_of(const memory::Pool& pool) noexcept;

 private:
  void wait_and_note(memory::Timeline& timeline, memory::Tick tick, memory::ByteRange range,
                     memory::Access access);

  std::int32_t gpu_ = 0;
  bool has_owner_ = false;
  bool is_object_ = false;
  memory::Ordering ordering_;
  memory::Pool::Block block_;
  std::shared_ptr<memory::Pool> pool_;
  std::shared_ptr<const void> owner_;

 public:
  /// Only a runtime that isolates uses it, so it comes last.
  memory::Losses losses;
};

}  // namespace kerndock
