#pragma once

// Rewriting a kernel's uses of `volatile` memory, so that its threads take turns on the CPU.

#include <span>

#include "compile/cpu/source_edits.hpp"
#include "compile/declarations.hpp"

namespace kerndock::compile {

/// Threads that talk through `volatile` memory count on running side by side, which on the CPU they
/// don't. This has a warp keep step at each statement that uses such memory, and has loops that may
/// be waiting on it give way. `functions` are the device functions among `tokens`.
void adapt_volatile_memory(std::span<const Token> tokens,
                           std::span<const FunctionDefinition> functions, SourceEdits& edits);

}  // namespace kerndock::compile
