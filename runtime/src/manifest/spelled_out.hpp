#pragma once

#include "base/toml.hpp"

namespace kerndock::manifest {

/// `types` and `variants` multiply a kernel's keys, so a small file could take any amount of
/// memory. Throws if a manifest's `kernels` would be too large with every function written out.
void check_spelled_out_size(const TomlValue& kernels);

}  // namespace kerndock::manifest
