#pragma once

// What CUDA's cooperative groups are made of: some lanes of a warp, ranked from the lowest.

#include <array>
#include <cstdint>
#include <cstring>

#include "kerndock/cpu/warp.hpp"

namespace kerndock_cpu {

class LaneGroup {
 public:
  /// It is part `part` of the `parts` that its parent was cut into.
  explicit LaneGroup(unsigned mask, unsigned part = 0, unsigned parts = 1)
      : mask_(mask), part_(part), parts_(parts) {}

  [[nodiscard]] unsigned mask() const { return mask_; }
  [[nodiscard]] unsigned num_threads() const { return __builtin_popcount(mask_); }
  [[nodiscard]] unsigned size() const { return num_threads(); }
  [[nodiscard]] unsigned thread_rank() const {
    return __builtin_popcount(mask_ & ((1U << lane_in_warp()) - 1));
  }
  [[nodiscard]] unsigned meta_group_rank() const { return part_; }
  [[nodiscard]] unsigned meta_group_size() const { return parts_; }

  void sync() const { __syncwarp(mask_); }

  template <class T>
  T shfl(T value, unsigned rank) const {
    return value_of(rank % size(), value);
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return value_of(thread_rank() - delta, value);
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return value_of(thread_rank() + delta, value);
  }
  template <class T>
  T shfl_xor(T value, unsigned flipped) const {
    return value_of(thread_rank() ^ flipped, value);
  }

  [[nodiscard]] int any(int predicate) const { return __any_sync(mask_, predicate); }
  [[nodiscard]] int all(int predicate) const { return __all_sync(mask_, predicate); }
  [[nodiscard]] unsigned ballot(int predicate) const {
    return ranks_of(__ballot_sync(mask_, predicate));
  }
  template <class T>
  unsigned match_any(T value) const {
    return ranks_of(__match_any_sync(mask_, value));
  }
  template <class T>
  unsigned match_all(T value, int& all_match) const {
    return ranks_of(__match_all_sync(mask_, value, &all_match));
  }

  /// How many of its threads exist and haven't returned. Those that don't are its last.
  [[nodiscard]] unsigned count_present() const { return __builtin_popcount(ballot(1)); }

  /// This thread's part, when the group is cut into parts of `width` ranks.
  [[nodiscard]] LaneGroup cut(unsigned width) const {
    const unsigned part = thread_rank() / width;
    unsigned lanes = 0;
    for (unsigned rank = part * width; rank < (part + 1) * width && rank < size(); ++rank) {
      lanes |= 1U << lane_of(rank);
    }
    return LaneGroup(lanes, part, (size() + width - 1) / width);
  }

 private:
  [[nodiscard]] unsigned lane_of(unsigned rank) const {
    unsigned rest = mask_;
    for (; rank != 0; --rank) rest &= rest - 1;
    return __builtin_ctz(rest);
  }

  [[nodiscard]] unsigned ranks_of(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rest = mask_, rank = 0; rest != 0; rest &= rest - 1, ++rank) {
      ranks |= (lanes >> __builtin_ctz(rest) & 1) << rank;
    }
    return ranks;
  }

  /// The value of `rank`, or this thread's own if there is no such rank. It may be a struct.
  template <class T>
  T value_of(unsigned rank, T value) const {
    const unsigned source = rank < size() ? lane_of(rank) : lane_in_warp();
    std::array<std::uint64_t, (sizeof(T) + 7) / 8> words{};
    std::memcpy(words.data(), &value, sizeof value);
    for (std::uint64_t& word : words) word = shuffle("a group's shfl", mask_, word, source, true);
    std::memcpy(static_cast<void*>(&value), words.data(), sizeof value);
    return value;
  }

  unsigned mask_;
  unsigned part_;
  unsigned parts_;
};

/// This thread's part, when its block is cut into parts of `width`.
inline LaneGroup tile_of_block(unsigned width) {
  const unsigned first = first_lane("tiled_partition", static_cast<int>(width));
  return LaneGroup(0xffffffff >> (warpSize - width) << first, thread_in_block() / width,
                   (threads_in_block() + width - 1) / width);
}

}  // namespace kerndock_cpu
