#pragma once

// Reading a kernel's `backward` and `saved`, and matching the two kernels' parameters by name.

#include <span>

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// `kernels` were read from `tables`, in order. A backward kernel gains the defaults of the scalars
/// that it shares with its forward one.
void read_backwards(std::span<const TomlValue> tables, std::span<schema::KernelSchema> kernels);

}  // namespace kerndock::manifest
