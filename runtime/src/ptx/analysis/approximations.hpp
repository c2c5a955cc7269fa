#pragma once

// The assembler works out an approximation itself where it finds the operand to be a constant, and
// its result may differ from the GPU's in the last bits.

#include "ptx/body.hpp"

namespace kerndock::ptx {

/// Whether some approximation takes what might become a constant if the assembler knew the results
/// of the body's tests, or that two loads are of one value. With `is_block_known`, as by
/// `.reqntid`, a thread's index in its block is no sure guard against that.
bool has_foldable_approximation(const Function& function, const Body& body, bool is_block_known);

}  // namespace kerndock::ptx
