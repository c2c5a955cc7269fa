#pragma once

// Rewriting a kernel's `__shared__` variables for the CPU.

#include <span>

#include "compile/cpu/source_edits.hpp"
#include "compile/declarations.hpp"

namespace kerndock::compile {

/// Rewrites each `__shared__` declaration among `tokens` in the terms of kerndock/cpu/shared.hpp.
/// `functions` are the device functions among them.
void adapt_shared_memory(std::span<const Token> tokens,
                         std::span<const FunctionDefinition> functions, SourceEdits& edits);

}  // namespace kerndock::compile
