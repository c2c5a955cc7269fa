#pragma once

// A function's basic blocks, and sorting them by how control flows through them.

#include <cstddef>
#include <optional>
#include <vector>

#include "ptx/module.hpp"

namespace kerndock::ptx {

struct Step {
  /// What an inner scope declares has a `#` and a number after its name. A vector register is its
  /// parts, `v.x` and so on.
  Instruction instruction;
  /// Its innermost place in the function's own source file. The line is 0 if there is none.
  SourcePosition position;
  /// Its place among the function's statements.
  std::size_t statement = 0;
};

struct Block {
  /// Only the last may be `bra`, `brx`, `ret`, `exit` or `trap`.
  std::vector<Step> steps;
  /// Where that goes: one for `bra`, and for `brx` one for each index.
  std::vector<std::size_t> targets;
  /// Where it goes otherwise. There is none after an unguarded jump, or at the function's end.
  std::optional<std::size_t> next;

  [[nodiscard]] std::vector<std::size_t> successors() const;
  /// Whether its last step is one of those.
  [[nodiscard]] bool ends_with_jump() const;
  /// Whether a thread may be done with the function at its end, by a return or by running off it.
  [[nodiscard]] bool may_return() const;
};

constexpr int max_loop_depth = 256;

/// `ret` or `exit`, which are the same in a kernel's own body.
bool is_return(const Instruction& instruction);
/// Whether an instruction is one that only a block's last may be.
bool is_jump(const Instruction& instruction);

/// Puts them in the order that `Body` promises, and drops those that the first can't reach. Throws
/// `bad_plugin` for loops that are nested more deeply than the limit.
void put_in_order(std::vector<Block>& blocks);

}  // namespace kerndock::ptx
