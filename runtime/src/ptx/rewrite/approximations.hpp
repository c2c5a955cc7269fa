#pragma once

// Keeping the assembler from working out an approximation that the GPU used to. It does so where it
// finds the operand to be a constant, and its result may differ from the GPU's in the last bits.

#include <cstddef>
#include <map>
#include <span>
#include <string>

#include "ptx/module.hpp"

namespace kerndock::ptx {

/// By the place of each approximation in `body`: code to go before it, which hides each operand
/// that isn't a constant already. That uses `HeldRun::common_registers`.
std::map<std::size_t, std::string> hide_operands_of_approximations(std::span<const Statement> body);

}  // namespace kerndock::ptx
