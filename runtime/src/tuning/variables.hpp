#pragma once

// Whether a kernel can be compiled apart from its file, going by the file's variables.

#include "manifest/manifest.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::tuning {

/// Whether it might pass data through a `__device__` variable to another kernel, or to the host.
/// Each configuration has its own copy of that, which they wouldn't see. `standard` is the manifest
/// of its default configuration.
bool may_share_variables(const registry::KernelEntry& kernel, const manifest::Manifest& standard,
                         const backend::DeviceInfo& device);

}  // namespace kerndock::tuning
