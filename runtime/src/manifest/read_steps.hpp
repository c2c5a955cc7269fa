#pragma once

// Reading the `steps` of a kernel that is made of other kernels.

#include <cstddef>

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// Whether the kernel has `steps`. Throws if it also has what only a kernel with code can.
bool is_made_of_steps(const TomlValue& kernel);

/// It doesn't look for the kernels that they call.
void read_steps(const TomlValue& steps, schema::Signature& signature);

}  // namespace kerndock::manifest
