#pragma once

// Reading the keys that choose and launch a kernel's function, which each variant may replace.

#include "base/toml.hpp"
#include "kerndock/launch.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// Reads a kernel's entry, geometry and conditions. The keys of `overrides`, an item of its
/// `variants`, replace the kernel's own; it may be null.
schema::Variant read_variant(const TomlValue& kernel, const TomlValue* overrides,
                             schema::Signature& signature);

/// Throws unless `spelling` could name a C++ function or variable. It goes into generated code, so
/// it must not be able to do anything else there.
void check_spelling(std::string_view key, std::string_view spelling);

/// One to three integers.
Dim3 read_axes(const TomlValue& value);

}  // namespace kerndock::manifest
