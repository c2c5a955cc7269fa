#pragma once

// Reading the values that a manifest only passes on to the host.

#include "base/toml.hpp"
#include "kerndock/meta.hpp"

namespace kerndock::manifest {

Meta to_meta(const TomlValue& value);

/// The table that `table` has under `key`. It is empty if there is none.
Meta read_table(const TomlValue& table, std::string_view key);

}  // namespace kerndock::manifest
