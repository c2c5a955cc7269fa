#pragma once

#include "base/toml.hpp"
#include "schema/schema.hpp"

namespace kerndock {

/// Reads a kernel's `params` for one choice of its types. The variants are left for the caller.
Signature read_signature(const TomlValue& params, TypeBindings types, bool may_overlap);

/// Notes that the scalars which `expression` reads must fit its arithmetic.
void note_inputs(const Expression& expression, Signature& signature);

}  // namespace kerndock
