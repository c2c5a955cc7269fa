#pragma once

// Choosing which launches to fuse, to merge and to overlap: where that is safe, and would pay.

#include <span>

#include "graph/compiler/kernel_code.hpp"
#include "graph/compiler/plan.hpp"

namespace kerndock::graph {

/// Gives `plan` its groups, with no kernels yet, their dependencies and its remarks. `dependencies`
/// are the operations'. `vetoes` are by operation, and keep it out of each pass that they give a
/// reason for.
void choose_groups(Plan& plan, const Dependencies& dependencies, std::span<const Remarks> vetoes,
                   KernelCodes& codes, const backend::Device& device);

}  // namespace kerndock::graph
