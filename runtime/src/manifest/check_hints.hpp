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

/// Keeps the values that are tried within what the kernel's `args` allow, where `hints` are silent.
void hint_at_limits(const schema::Signature& signature, schema::CheckHints& hints);

}  // namespace kerndock::manifest
