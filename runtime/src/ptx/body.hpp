#pragma once

// A function's body as analyses want it: no scopes, and its instructions in basic blocks.

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "ptx/block.hpp"

namespace kerndock::ptx {

struct Body {
  /// Those that can be reached, the entry first. A block comes before all that it leads to, except
  /// by going round a loop; and a loop's blocks are together, its head first. So a jump to the same
  /// block or an earlier one closes a loop, which is all the blocks between the two.
  std::vector<Block> blocks;
  /// Its parameters and results, and what it declares and uses. `%r<8>` gives one for each in use.
  /// Any other name is the module's, or a special register.
  std::map<std::string, Variable, std::less<>> variables;
};

/// `function` must have a body. Throws `bad_plugin` for a jump to nowhere.
Body body_of(const Function& function);

/// Whether its first operand is what it writes: a register, or a vector, a pair or a list of them.
bool has_destination(const Instruction& instruction);

bool is_load(const Instruction& instruction);

/// Each name in `operand`, outermost first.
std::vector<std::string_view> names_in(const Operand& operand);
/// Those in its guard, and in its operands but for a destination.
std::vector<std::string_view> names_read_by(const Instruction& instruction);

}  // namespace kerndock::ptx
