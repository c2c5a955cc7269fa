#pragma once

// The one rule for choosing among a kernel's `types`.

#include <span>

#include "bind/arrangement.hpp"
#include "bind/call.hpp"

namespace kerndock::bind {

/// Of the overloads that have the types which the call names, and whose buffers its own would fit:
/// the one that most arguments match exactly, and of equals the first. It reads only the arguments'
/// kinds, types and names, and any of them may be missing.
const Signature& choose_overload(const KernelSchema& kernel, std::span<const Argument> arguments,
                                 const Arrangement& arrangement);

}  // namespace kerndock::bind
