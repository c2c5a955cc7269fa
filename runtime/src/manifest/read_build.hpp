#pragma once

// Reading a manifest's build settings, and refusing text that could escape from a command.

#include "base/toml.hpp"
#include "manifest/build_settings.hpp"

namespace kerndock::manifest {

/// Reads a manifest's `[build]` table.
BuildSettings read_build(const TomlValue& table);

/// A string with no control characters, which can go in a command, a make rule or a line of a log.
const std::string& read_line(const TomlValue& value);

}  // namespace kerndock::manifest
