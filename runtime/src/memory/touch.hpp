#pragma once

// The bytes that a piece of work reads or writes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace kerndock {
class Allocation;
}

namespace kerndock::memory {

enum class Access : std::uint8_t { read, write };

/// Addresses from `start` to before `end`.
struct ByteRange {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  static ByteRange of(const void* data, std::size_t bytes) {
    const auto address = reinterpret_cast<std::uintptr_t>(data);
    return {address, address + bytes};
  }
  static constexpr ByteRange everything() { return {0, UINTPTR_MAX}; }

  [[nodiscard]] bool empty() const { return start == end; }
  [[nodiscard]] bool contains(ByteRange other) const {
    return start <= other.start && other.end <= end;
  }
  [[nodiscard]] bool overlaps(ByteRange other) const {
    return std::max(start, other.start) < std::min(end, other.end);
  }
  /// The least range that contains both.
  [[nodiscard]] ByteRange hull(ByteRange other) const {
    return {std::min(start, other.start), std::max(end, other.end)};
  }

  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

struct Touch {
  Allocation* allocation = nullptr;  ///< Null for another library's array.
  ByteRange range;
  Access access = Access::read;
  std::string_view name{};  ///< What messages call the buffer.

  [[nodiscard]] bool conflicts_with(const Touch& other) const {
    return (access == Access::write || other.access == Access::write) &&
           range.overlaps(other.range);
  }

  friend bool operator==(const Touch& a, const Touch& b) {
    return a.allocation == b.allocation && a.range == b.range && a.access == b.access;
  }
};

}  // namespace kerndock::memory
