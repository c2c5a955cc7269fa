#pragma once

// Reading one of a manifest's `[kernels]`.

#include <string>
#include <vector>

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// `globals` are the names of the plugin's. With no `constants`, each has its default.
schema::KernelSchema read_kernel(const TomlValue& table, const std::string& plugin,
                                 const std::vector<std::string>& globals,
                                 const NamedIntegers* constants = nullptr);

}  // namespace kerndock::manifest
