#pragma once

// What a kernel may do that hides its work from an analysis of its addresses.

#include <string_view>

#include "ptx/analysis/usage.hpp"

namespace kerndock::ptx {

/// A larger kernel is not analysed.
constexpr std::size_t most_instructions_analysed = 50'000;

/// Throws `unsupported`, with the reason, unless all that the kernel does is done through its
/// parameters and its shared arrays, at addresses that its own instructions make.
void refuse_obstacles(const Module& module, const Body& body, const Usage& usage);

/// Whether it may be of a buffer or of shared memory.
bool is_watched(const Access& access);

/// The name after `call`. Empty for any other instruction.
std::string_view callee_of(const Instruction& instruction);
/// The function of that name, or null for the driver's own, which print and assert. Throws
/// `unsupported` for any other that the module doesn't define.
const Function* definition_of(std::string_view callee, const Module& module);

}  // namespace kerndock::ptx
