#pragma once

// The grammar that a step is spelled in.

#include <string_view>

#include "schema/schema.hpp"

namespace kerndock::schema {

/// Reads `blas.saxpy(0.5, x, y, out, n=rows * cols)`, as a step of a kernel with that signature.
Step parse_step(std::string_view spelling, const Signature& caller);

}  // namespace kerndock::schema
