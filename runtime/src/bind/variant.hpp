#pragma once

// Choosing a call's variant, and working out its geometry and its computed scalars.

#include "bind/call.hpp"
#include "kerndock/launch.hpp"

namespace kerndock::bind {

/// Whether the caller gives any of the geometry.
inline bool says_anything(const Launch& launch) {
  return (launch.grid.axes | launch.block.axes) != 0 || launch.shared;
}

/// The call's extents are known. Refuses one that breaks a `require`, or whose `launch` the schema
/// leaves no room for.
void choose_variant(const Launch& launch, Call& call);

/// The same for a call that gives no geometry, but it returns false where that breaks a `require`
/// or takes a variant with another `index`.
bool takes_variant(std::size_t index, Call& call);

}  // namespace kerndock::bind
