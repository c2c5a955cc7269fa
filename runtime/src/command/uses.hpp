#pragma once

// What commands read and write, exactly, for the ledger of a runtime that isolates.

#include <span>
#include <vector>

#include "command/kernel_call.hpp"
#include "memory/ledger.hpp"

namespace kerndock::command {

/// Its reads, and then its writes. `effects` are its own and its steps'.
void add_uses(const KernelCall& call, const Effects& effects, std::vector<memory::Use>& uses);
/// For a copy, a fill or the like, which writes all that it touches.
void add_uses(std::span<const memory::Touch> touches, std::vector<memory::Use>& uses);

}  // namespace kerndock::command
