#pragma once

// How the buffers of some pointwise calls lie, as far as fusing them can make use of it.

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kerndock::ptx {

// NOLINTBEGIN(modernize-use-nullptr): it takes the 0 in a defaulted comparison for one
struct RunLayout {
  static constexpr std::uint32_t widest_run = 32;

  /// Memory of which each thread has one run. If any call writes it, then all that touch it do so
  /// by a pointer that names it here.
  struct Range {
    /// A power of two, up to the widest, and its address is a multiple of that.
    std::uint32_t run_bytes = 0;
    /// Nothing needs what it held before, or will read it after.
    bool is_private = false;

    friend auto operator<=>(const Range&, const Range&) = default;
  };

  struct Parameter {
    enum class Kind : std::uint8_t {
      other,
      count,    ///< It is the number of elements.
      pointer,  ///< To a buffer that is none of the ranges, or null.
      range,    ///< To the start of one.
    };

    Kind kind = Kind::other;
    std::size_t range = 0;

    friend auto operator<=>(const Parameter&, const Parameter&) = default;
  };

  struct Call {
    std::int64_t run = 1;  ///< In elements.
    std::vector<Parameter> parameters{};

    friend auto operator<=>(const Call&, const Call&) = default;
  };

  std::vector<Range> ranges;
  std::vector<Call> calls;

  friend auto operator<=>(const RunLayout&, const RunLayout&) = default;
};
// NOLINTEND(modernize-use-nullptr)

}  // namespace kerndock::ptx
