#pragma once

// The parts of `bind_call` that match arguments to parameters, and check each one's kind and type.

#include <cstddef>
#include <span>

#include "bind/bind.hpp"

namespace kerndock::bind {

/// Fills `call.arranged` from positional and named arguments, or says what is wrong with the list.
void arrange_arguments(std::span<const Argument> arguments, Call& call);

/// The signature whose types the arguments have. `form` indexes `Parameter::position`.
const Signature& choose_signature(const Argument* arguments, std::size_t form, const Call& call);

/// Takes the named values that are extents but not parameters.
void take_named_extents(std::span<const Argument> arguments, Call& call);

/// Puts an integer scalar in its slot, unless it is absent and can be inferred.
void take_integer(const Parameter& parameter, const Argument& argument, Call& call);

/// Converts any other scalar by value, and returns where the result is.
const void* convert_scalar(const Parameter& parameter, const Argument& argument, Call& call);

/// Checks each buffer's kind, type, constness and alignment, and leaves its extents unsettled.
void take_buffers(const Argument* arguments, std::size_t form, Absent may_be_absent, Call& call);

/// Refuses device memory whose address is not a multiple of `alignment`. Host memory needs no
/// alignment: it is copied to where the kernel can use it.
void check_alignment(const Parameter& parameter, const Argument& argument, std::uint32_t alignment,
                     const Call& call);

}  // namespace kerndock::bind
