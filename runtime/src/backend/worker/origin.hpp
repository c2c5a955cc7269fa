#pragma once

// Keeping a forked child from its parent's workers, and from the memory that it shares with them.

#include <cstdint>

#include "base/fail.hpp"
#include "base/fork.hpp"

namespace kerndock::backend::worker {

/// The process that made it.
class Origin {
 public:
  [[nodiscard]] bool is_inherited() const { return fork_depth_ != fork_depth(); }

  void check_not_inherited() const {
    if (!is_inherited()) return;
    fail(Code::bad_argument,
         "a runtime that isolates plugins can't be used in a forked child, whose buffers would be "
         "its parent's; make a new Runtime in the child");
  }

 private:
  std::uint32_t fork_depth_ = fork_depth();
};

}  // namespace kerndock::backend::worker
