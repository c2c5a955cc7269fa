#pragma once

// Reading a kernel's `check` table.

#include <span>
#include <string>

#include "base/toml.hpp"
#include "schema/check_hints.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// `globals` are the names of the plugin's.
schema::CheckHints read_check_hints(const TomlValue& table, const schema::Signature& signature,
                                    std::span<const std::string> globals);

/// The kernel's, which are empty if it has no such table.
const schema::CheckHints& hints_of(const schema::KernelSchema& kernel);

}  // namespace kerndock::manifest
