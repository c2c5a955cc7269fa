#pragma once

// Whether a kernel can be called with the arguments that a host's interface has.

#include <cstdint>

#include "bind/call.hpp"

namespace kerndock::bind {

/// Throws, with the reason, unless a positional call of `kernel` with just the parameters of
/// `interface` binds at some sizes, writes all of each output, and reads each buffer as its type.
void check_fits_interface(const KernelSchema& kernel, const Signature& interface, std::int64_t sms);

}  // namespace kerndock::bind
