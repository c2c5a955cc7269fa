#pragma once

// Which of a compiler's flags reach the assembler.

#include <span>
#include <string>
#include <vector>

namespace kerndock::compile {

/// As ptxas spells them. What may hide more of them, as a file of options does, is kept as it is.
std::vector<std::string> assembler_flags(std::span<const std::string> flags);

/// The same for those that nvcc takes from the environment.
std::vector<std::string> assembler_flags_in_environment();

}  // namespace kerndock::compile
