#pragma once

// Where a block's threads may part, and whether that is before they are to meet.

#include "ptx/body.hpp"

namespace kerndock::ptx {

/// `__syncthreads` and its like: barrier 0, for all of a block.
bool is_block_barrier(const Instruction& instruction);
/// One at which lanes of a warp wait for each other.
bool is_warp_meeting(const Instruction& instruction);

/// Nobody waits for a thread that has returned. This says whether the kernel may count on that,
/// and so would hang or go wrong if such a thread went on to other work. Its block is one row, or
/// has rows of whole warps.
bool may_count_on_returns(const Function& kernel, const Body& body);

}  // namespace kerndock::ptx
