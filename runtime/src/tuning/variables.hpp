#pragma once

// Whether a kernel can be compiled apart from its file, going by the file's variables.

#include <string_view>

#include "manifest/manifest.hpp"
#include "registry/loaded_plugin.hpp"

namespace kerndock::tuning {

/// Throws `unsupported` if it might pass data through a `__device__` variable to another kernel, or
/// to the host. Each configuration has its own copy of that, which they wouldn't see. `standard` is
/// the manifest of its default configuration, and `source` its `source_text`.
void check_shares_no_variable(const registry::KernelEntry& kernel,
                              const manifest::Manifest& standard, std::string_view source,
                              const backend::DeviceInfo& device);

}  // namespace kerndock::tuning
