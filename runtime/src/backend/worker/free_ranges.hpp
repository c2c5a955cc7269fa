#pragma once

// The parts of some memory that are not in use.

#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <utility>

namespace kerndock::backend::worker {

/// Neighbours are joined, and the smallest that will do is taken.
class FreeRanges {
 public:
  /// Null if none is so long.
  std::byte* take(std::size_t bytes) {
    const auto best = by_size_.lower_bound({bytes, nullptr});
    if (best == by_size_.end()) return nullptr;
    const auto [size, start] = *best;
    remove(start, size);
    if (size > bytes) insert(start + bytes, size - bytes);
    return start;
  }

  void give(std::byte* start, std::size_t bytes) {
    if (const auto after = by_start_.find(start + bytes); after != by_start_.end()) {
      bytes += after->second;
      remove(after->first, after->second);
    }
    if (const auto next = by_start_.lower_bound(start); next != by_start_.begin()) {
      if (const auto [before, size] = *std::prev(next); before + size == start) {
        remove(before, size);
        start = before;
        bytes += size;
      }
    }
    insert(start, bytes);
  }

  /// Takes just that, if it is one range.
  bool take_whole(std::byte* start, std::size_t bytes) {
    const bool is_there = by_size_.contains({bytes, start});
    if (is_there) remove(start, bytes);
    return is_there;
  }

 private:
  void insert(std::byte* start, std::size_t bytes) {
    by_start_.emplace(start, bytes);
    by_size_.emplace(bytes, start);
  }
  void remove(std::byte* start, std::size_t bytes) {
    by_size_.erase({bytes, start});
    by_start_.erase(start);
  }

  std::map<std::byte*, std::size_t> by_start_;
  std::set<std::pair<std::size_t, std::byte*>> by_size_;
};

}  // namespace kerndock::backend::worker
