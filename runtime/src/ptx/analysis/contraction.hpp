#pragma once

// How far a function's PTX settles the rounding of its sums of products. An assembler may make one
// `fma` of a `mul` and an `add` or a `sub` that name no rounding, or not, as it sees fit.

#include <cstdint>

#include "ptx/body.hpp"

namespace kerndock::ptx {

enum class Contraction : std::uint8_t {
  none,
  /// Each such product has one use, which is in its own block and has no other product. There is
  /// nothing to weigh, and assemblers contract those unless they are told not to.
  evident,
  open,
};

Contraction contraction_in(const Body& body);

}  // namespace kerndock::ptx
