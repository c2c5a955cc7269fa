#pragma once

// Seeded random numbers.

#include <cstdint>

namespace kerndock {

/// Gives the same numbers with every compiler, which the standard distributions don't promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    const std::uint64_t count = static_cast<std::uint64_t>(high) - low + 1;
    return static_cast<std::int64_t>(low + (count == 0 ? next() : next() % count));
  }

  template <class List>
  const auto& among(const List& list) {
    return list[next() % list.size()];
  }

 private:
  std::uint64_t state_;
};

}  // namespace kerndock
