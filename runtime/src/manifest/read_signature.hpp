#pragma once

// Reading a kernel's `params` into a signature.

#include <span>
#include <string>

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock::manifest {

/// Reads a kernel's `params` with the types and constants of `scope`, which has no names yet. The
/// variants are left for the caller.
schema::Signature read_signature(const TomlValue& params, schema::Scope scope, bool may_overlap);

/// Notes that the scalars which `expression` reads must fit its arithmetic.
void note_inputs(const schema::Expression& expression, schema::Signature& signature);

/// Reads what a host's interface takes: only what callers pass, each spelled as in `params`.
schema::Signature read_interface(std::span<const std::string> parameters);

}  // namespace kerndock::manifest
