#include "ptx/analysis/anchors.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "ptx/analysis/usage.hpp"

namespace kerndock::ptx {

/// Every register is taken to be anchored until it is shown not to be, so a loop's pointer stays
/// so.
Anchors::Anchors(const Module& module, const Function& kernel, const Body& body)
    : module_(module), kernel_(kernel), body_(body) {
  std::vector<const Instruction*> open;
  std::map<std::string_view, std::vector<const Instruction*>> readers;
  for (const Block& block : body.blocks) {
    for (const Step& step : block.steps) {
      if (!has_destination(step.instruction)) continue;
      open.push_back(&step.instruction);
      for (const auto name : names_in(step.instruction.operands.front())) registers_.insert(name);
      for (const auto name : names_read_by(step.instruction)) readers[name].push_back(open.back());
    }
  }
  while (!open.empty()) {
    const Instruction& instruction = *open.back();
    open.pop_back();
    if (gives_anchored(instruction)) continue;
    for (const std::string_view name : names_in(instruction.operands.front())) {
      if (registers_.erase(name) == 0) continue;
      open.insert(open.end(), readers[name].begin(), readers[name].end());
    }
  }
}

bool Anchors::is_anchored(const Operand& address) const {
  return std::ranges::any_of(names_in(address), [&](std::string_view name) {
    const Variable* variable = find_variable(module_, body_, name);
    return variable != nullptr && (variable->space != Space::reg || registers_.contains(name));
  });
}

bool Anchors::gives_anchored(const Instruction& instruction) const {
  const std::vector<Operand>& operands = instruction.operands;
  if (instruction.opcode == "ld" && instruction.space() == Space::param) {
    const std::vector<std::string_view> names = names_in(operands.back());
    return std::ranges::any_of(kernel_.parameters, [&](const Variable& parameter) {
      return !parameter.pointer.empty() && std::ranges::count(names, parameter.name) != 0;
    });
  }
  std::size_t anchored = 0;
  for (std::size_t place = 1; place < operands.size(); ++place) {
    if (is_term(instruction, place) && is_anchored(operands[place])) ++anchored;
  }
  return anchored >= (instruction.opcode == "selp" ? 2 : 1);
}

}  // namespace kerndock::ptx
