#pragma once

// The parts of `bind_call` that fit buffers of any shape to the schema's extents and strides.

#include <cstdint>

#include "bind/call.hpp"

namespace kerndock::bind {

/// `Bound::bytes` of a buffer whose extents are still to be checked.
inline constexpr std::int64_t unsettled = -1;

/// Gives every extent and stride name that the call needs a value, from the buffers.
void infer_extents(Call& call);

/// Checks each buffer against its extents, now that all are known, and notes its size.
void check_extents(Call& call);

}  // namespace kerndock::bind
