#pragma once

// What differs between the runs of a case, and must make no difference.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "tools/check/conductor.hpp"

namespace kerndock::tools::check {

/// As floats these are about -3e-16 and 1e36.
inline constexpr std::byte quiet_poison{0xa5};
inline constexpr std::byte loud_poison{0x7b};

struct Plan {
  Place place = Place::at_start;
  std::byte poison = quiet_poison;
  Order order = Order::forward;
  bool finds_races = false;
  /// An output and an input, by index, that are given the same memory.
  std::optional<std::array<std::uint16_t, 2>> in_place{};
  /// If not, the CPU runs the code that a call does, on all its cores and in no set order.
  bool is_watched = true;
  /// It makes the call twice, and its state is among its outputs.
  bool follows_state = false;
};

}  // namespace kerndock::tools::check
