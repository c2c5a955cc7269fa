#include "ptx/analysis/approximations.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "ptx/analysis/definitions.hpp"

namespace kerndock::ptx {
namespace {

Registers constants_of(const Body& body) {
  std::map<std::string_view, int> writes;
  for (const Block& block : body.blocks) {
    for (const Step& step : block.steps) {
      if (!has_destination(step.instruction)) continue;
      for (const std::string_view name : names_in(step.instruction.operands.front())) {
        ++writes[name];
      }
    }
  }
  return registers_always_given(body, [&](const Instruction& instruction, const Registers& known) {
    return std::ranges::all_of(names_in(instruction.operands.front()),
                               [&](auto name) { return writes[name] == 1; }) &&
           std::ranges::all_of(names_read_by(instruction),
                               [&](auto name) { return known.contains(name); });
  });
}

/// The assembler may keep a local array in registers, and may inline a call.
bool loads_at_run_time(const Instruction& load, const Function& function) {
  if (load.space() != Space::param) return load.space() != Space::local;
  return function.is_kernel && std::ranges::any_of(names_read_by(load), [&](auto name) {
           return std::ranges::count(function.parameters, name, &Variable::name) != 0;
         });
}

Registers run_time_values_of(const Function& function, const Body& body) {
  return registers_always_given(body, [&](const Instruction& instruction, const Registers& known) {
    const std::string& opcode = instruction.opcode;
    if (opcode == "ld" || opcode == "ldu") return loads_at_run_time(instruction, function);
    if (opcode == "setp" || opcode == "set") return false;
    const auto is_known = [&](const Operand& operand) {
      return std::ranges::any_of(names_in(operand), [&](std::string_view name) {
        return known.contains(name) || name.starts_with("%tid.") || name.starts_with("%ctaid.");
      });
    };
    const auto sources = std::span(instruction.operands).subspan(1);
    const bool chooses = (opcode == "selp" || opcode == "slct") && sources.size() == 3;
    return chooses ? std::ranges::all_of(sources.first(2), is_known)
                   : std::ranges::any_of(sources, is_known);
  });
}

}  // namespace

bool has_foldable_approximation(const Function& function, const Body& body) {
  std::vector<std::string_view> taken;
  for (const Block& block : body.blocks) {
    for (const Step& step : block.steps) {
      const Instruction& instruction = step.instruction;
      if (!instruction.has("approx") && !instruction.has("full")) continue;
      for (std::size_t place = 1; place < instruction.operands.size(); ++place) {
        for (const auto name : names_in(instruction.operands[place])) taken.push_back(name);
      }
    }
  }
  if (taken.empty()) return false;
  Registers settled = constants_of(body);
  settled.merge(run_time_values_of(function, body));
  return !std::ranges::all_of(taken, [&](auto name) { return settled.contains(name); });
}

}  // namespace kerndock::ptx
