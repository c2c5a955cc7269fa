#pragma once

// The pass that lets a kernel be launched before those that it follows have finished.

#include "ptx/rewrite/excerpt.hpp"

namespace kerndock::ptx {

/// The first GPUs that can do that.
inline constexpr int least_arch_to_overlap = 90;

/// The same kernel, whose every thread starts by waiting for those. So it also ends after them,
/// and whatever follows it follows them too.
Excerpt overlap(Excerpt code);

}  // namespace kerndock::ptx
