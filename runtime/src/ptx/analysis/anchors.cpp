#include "ptx/analysis/anchors.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "ptx/analysis/usage.hpp"

namespace kerndock::ptx {

Anchors::Anchors(const Module& module, const Function& kernel, const Body& body)
    : module_(module), kernel_(kernel), body_(body) {
  registers_ = registers_always_given(body, std::bind_front(&Anchors::gives_anchored, this));
}

bool Anchors::is_anchored(const Operand& address, const Registers& registers) const {
  return std::ranges::any_of(names_in(address), [&](std::string_view name) {
    const Variable* variable = find_variable(module_, body_, name);
    return variable != nullptr && (variable->space != Space::reg || registers.contains(name));
  });
}

bool Anchors::gives_anchored(const Instruction& instruction, const Registers& registers) const {
  const std::vector<Operand>& operands = instruction.operands;
  if (instruction.opcode == "ld" && instruction.space() == Space::param) {
    const std::vector<std::string_view> names = names_in(operands.back());
    return std::ranges::any_of(kernel_.parameters, [&](const Variable& parameter) {
      return !parameter.pointer.empty() && std::ranges::count(names, parameter.name) != 0;
    });
  }
  std::size_t anchored = 0;
  for (std::size_t place = 1; place < operands.size(); ++place) {
    if (is_term(instruction, place) && is_anchored(operands[place], registers)) ++anchored;
  }
  return anchored >= (instruction.opcode == "selp" ? 2 : 1);
}

}  // namespace kerndock::ptx
