#pragma once

// The assembler works out an approximation itself where it finds the operand to be a constant, and
// its result may differ from the GPU's in the last bits.

#include "ptx/body.hpp"

namespace kerndock::ptx {

/// Whether some approximation takes what might become a constant if the results of the body's tests
/// were known: what depends on them, and is not sure to be made at run time all the same.
bool has_foldable_approximation(const Function& function, const Body& body);

}  // namespace kerndock::ptx
