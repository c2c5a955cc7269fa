#include "ptx/analysis/definitions.hpp"

#include <map>
#include <vector>

namespace kerndock::ptx {

Registers registers_always_given(
    const Body& body, const std::function<bool(const Instruction&, const Registers&)>& gives) {
  Registers registers;
  std::vector<const Instruction*> open;
  std::map<std::string_view, std::vector<const Instruction*>> readers;
  for (const Block& block : body.blocks) {
    for (const Step& step : block.steps) {
      if (!has_destination(step.instruction)) continue;
      open.push_back(&step.instruction);
      for (const auto name : names_in(step.instruction.operands.front())) registers.insert(name);
      for (const auto name : names_read_by(step.instruction)) readers[name].push_back(open.back());
    }
  }
  while (!open.empty()) {
    const Instruction& instruction = *open.back();
    open.pop_back();
    if (gives(instruction, registers)) continue;
    for (const std::string_view name : names_in(instruction.operands.front())) {
      if (registers.erase(name) == 0) continue;
      open.insert(open.end(), readers[name].begin(), readers[name].end());
    }
  }
  return registers;
}

}  // namespace kerndock::ptx
