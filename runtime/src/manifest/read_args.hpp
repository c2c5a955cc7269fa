#pragma once

// Reading a kernel's `args`: each scalar's default, and the values that it may have.

#include <cstddef>

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

inline constexpr std::size_t max_choices = 1024;

void read_args(const TomlValue& args, schema::Signature& signature);

}  // namespace kerndock::manifest
