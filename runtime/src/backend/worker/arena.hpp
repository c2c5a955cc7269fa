#pragma once

// A device's memory in a runtime that isolates. It is the host's, and is at the same addresses in
// every worker, so no pointer needs changing, wherever it is kept.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "backend/sharing.hpp"
#include "backend/worker/free_ranges.hpp"
#include "base/fork.hpp"

namespace kerndock::backend::worker {

/// What is created and mapped as one. Nothing is mapped on either side of it.
struct Chunk {
  std::uint64_t id = 0;
  Sharing::Side side = Sharing::Side::device;
  Descriptor memory;
  std::span<std::byte> place{};
  std::shared_ptr<void> mapping{};
};

/// Any thread may use it.
class Arena {
 public:
  using Side = Sharing::Side;
  using Chunks = std::vector<std::shared_ptr<const Chunk>>;

  /// It gives back unused chunks before it grows, once they come to `most_spare` bytes.
  Arena(std::unique_ptr<Sharing> sharing, std::size_t most_spare)
      : sharing_(std::move(sharing)), most_spare_(most_spare) {}

  [[nodiscard]] Sharing& sharing() const { return *sharing_; }

  /// For the work that `queue` is given from now on. Throws `out_of_memory`.
  void* allocate(std::size_t bytes, Side side, std::uint64_t queue);
  /// `after` is the end of that queue's work, or null if it has none.
  void release(void* memory, std::uint64_t queue, std::unique_ptr<Event> after) noexcept;
  /// Gives back the chunks that nothing uses.
  void trim();

  /// Whether all of that lies in one allocation.
  [[nodiscard]] bool holds(const void* address, std::size_t bytes) const;
  /// Of the device's side.
  [[nodiscard]] std::uint64_t reserved() const;

  [[nodiscard]] Chunks chunks() const;
  /// It rises whenever they change.
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  struct Block {
    std::size_t bytes;
    Side side;

    friend bool operator==(const Block&, const Block&) = default;
  };
  /// One that work may still be using.
  struct Freed {
    std::byte* start;
    Block block;
    std::shared_ptr<Event> after;
  };

  // The caller holds the mutex for these.
  std::byte* take(std::size_t bytes, Side side, std::uint64_t queue);
  void reclaim();
  void grow(std::size_t bytes, Side side);
  void add_chunk(std::size_t bytes, Side side);
  void drop_unused();
  [[nodiscard]] std::size_t size_of(Side side) const;
  FreeRanges& free_of(Side side) { return free_.at(static_cast<std::size_t>(side)); }

  const std::unique_ptr<Sharing> sharing_;
  const std::size_t most_spare_;
  std::atomic<std::uint64_t> version_{0};
  mutable ForkSafeMutex mutex_;
  Chunks chunks_;
  std::array<FreeRanges, 2> free_;
  std::map<const std::byte*, Block> lent_;
  std::size_t lent_bytes_ = 0;
  std::map<std::uint64_t, std::deque<Freed>> freed_;  ///< By queue, and each one's in order.
};

}  // namespace kerndock::backend::worker
