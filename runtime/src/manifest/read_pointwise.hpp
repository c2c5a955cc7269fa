#pragma once

// Which of a kernel's buffers its `pointwise` is a promise about.

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// Marks the buffers that have the kernel's one extent. Refuses `promise` unless all that the
/// kernel writes are among them.
void mark_pointwise_buffers(const TomlValue& promise, schema::Signature& signature);

}  // namespace kerndock::manifest
