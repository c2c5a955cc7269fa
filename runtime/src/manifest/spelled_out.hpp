#pragma once

// The limits on how far a manifest's `types` and `variants` may expand.

#include <cstddef>

#include "base/toml.hpp"

namespace kerndock::manifest {

/// For one kernel, over all its types and variants.
inline constexpr std::size_t max_functions = 1024;

/// `types` and `variants` multiply a kernel's keys, so a small file could take any amount of
/// memory. Throws if a manifest's `kernels` would be too large with every function written out.
void check_spelled_out_size(const TomlValue& kernels);

}  // namespace kerndock::manifest
