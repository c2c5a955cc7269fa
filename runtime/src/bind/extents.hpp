#pragma once

// Fitting buffers of any shape to the schema's extents and strides. `views` has one for each of
// the call's buffers that is not null.

#include <cstddef>
#include <span>

#include "bind/call.hpp"
#include "bind/view.hpp"

namespace kerndock::bind {

/// Gives every extent and stride name that the call needs a value, from the buffers. `unknown` is
/// how many of the inferable slots the caller gave none.
void infer_extents(std::span<const View> views, std::size_t unknown, Call& call);

/// Checks each buffer against its extents, now that all are known, and notes its size.
void check_extents(std::span<const View> views, Call& call);

}  // namespace kerndock::bind
