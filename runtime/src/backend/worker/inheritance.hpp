#pragma once

// Keeping a forked child from its parent's workers, and from the memory that it shares with them.

#include "base/fail.hpp"
#include "base/fork.hpp"

namespace kerndock::backend::worker {

inline void check_not_inherited(const Origin& origin) {
  if (!origin.is_inherited()) return;
  fail(Code::bad_argument,
       "a runtime that isolates plugins can't be used in a forked child, whose buffers would be "
       "its parent's; make a new Runtime in the child");
}

}  // namespace kerndock::backend::worker
