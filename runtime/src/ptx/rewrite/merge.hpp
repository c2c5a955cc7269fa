#pragma once

// The pass that makes one kernel of several that each run as a single block.

#include <span>

#include "ptx/rewrite/joiner.hpp"

namespace kerndock::ptx {

/// A kernel that runs each body in turn, with a barrier between them. Its parameters are theirs, in
/// order. None of them has an obstacle to merging.
Excerpt merge(std::span<const Excerpt* const> calls, const BlockShape& block);

}  // namespace kerndock::ptx
