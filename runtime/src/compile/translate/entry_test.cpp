#include "compile/translate/entry_test.hpp"

#include <algorithm>
#include <array>

namespace kerndock::compile {
namespace {

/// Whether it gives the same again, and changes nothing but a register.
bool is_repeatable(const ptx::Step& step) {
  constexpr std::array opcodes{"add",  "and", "cvt", "cvta", "div", "mad", "max",
                               "min",  "mov", "mul", "not",  "or",  "rem", "selp",
                               "setp", "shl", "shr", "sub",  "xor"};
  const ptx::Instruction& instruction = step.instruction;
  const auto is_time = [](const ptx::Operand& operand) {
    return operand.name.starts_with("%clock") || operand.name.starts_with("%globaltimer");
  };
  if (instruction.opcode == "ld") return instruction.space() == ptx::Space::param;
  return std::count(opcodes.begin(), opcodes.end(), instruction.opcode) != 0 &&
         std::none_of(instruction.operands.begin(), instruction.operands.end(), is_time);
}

bool only_returns(const ptx::Block& block) {
  if (block.steps.empty()) return !block.next;
  const ptx::Instruction& first = block.steps.front().instruction;
  return !first.guard && ptx::is_return(first);
}

}  // namespace

std::optional<EntryTest> find_entry_test(const ptx::Body& kernel) {
  const ptx::Block& first = kernel.blocks.front();
  if (first.steps.empty() || !first.next) return std::nullopt;
  const ptx::Instruction& branch = first.steps.back().instruction;
  const auto comes_back = [](const ptx::Block& block) {
    return block.next == 0 || std::count(block.targets.begin(), block.targets.end(), 0) != 0;
  };
  if (branch.opcode != "bra" ||
      !std::all_of(first.steps.begin(), first.steps.end() - 1, is_repeatable) ||
      std::any_of(kernel.blocks.begin(), kernel.blocks.end(), comes_back)) {
    return std::nullopt;
  }
  EntryTest test{branch.guard.value(), first.targets.front()};
  if (only_returns(kernel.blocks[*first.next])) return test;
  if (!only_returns(kernel.blocks[test.block])) return std::nullopt;
  test.passes.inverted = !test.passes.inverted;
  test.block = *first.next;
  return test;
}

}  // namespace kerndock::compile
