#include "ptx/analysis/approximations.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "ptx/analysis/definitions.hpp"

namespace kerndock::ptx {
namespace {

bool is_load(const Instruction& instruction) {
  return instruction.opcode == "ld" || instruction.opcode == "ldu";
}

bool is_test(const Instruction& instruction) {
  return instruction.opcode == "setp" || instruction.opcode == "set";
}

bool is_index(std::string_view name) {
  return std::ranges::any_of(std::array{"%tid.", "%ntid.", "%ctaid.", "%nctaid."},
                             [&](const char* start) { return name.starts_with(start); });
}

/// The assembler may keep a local array in registers, and may inline a call.
bool loads_at_run_time(const Instruction& load, const Function& function) {
  if (load.space() != Space::param) return load.space() != Space::local;
  return function.is_kernel && std::ranges::any_of(names_read_by(load), [&](auto name) {
           return std::ranges::count(function.parameters, name, &Variable::name) != 0;
         });
}

/// Each is one expression whatever any test gives, so the assembler makes the same of it as before.
Registers unchosen_values_of(const Function& function, const Body& body) {
  std::map<std::string_view, int> writes;
  for (const Block& block : body.blocks) {
    for (const Step& step : block.steps) {
      if (!has_destination(step.instruction)) continue;
      for (const auto name : names_in(step.instruction.operands.front())) ++writes[name];
    }
  }
  return registers_always_given(body, [&](const Instruction& instruction, const Registers& known) {
    const auto is_rewritten = [&](auto name) { return writes[name] != 1; };
    if (std::ranges::any_of(names_in(instruction.operands.front()), is_rewritten)) return false;
    if (is_load(instruction)) return loads_at_run_time(instruction, function);
    return !is_test(instruction) && std::ranges::all_of(names_read_by(instruction), [&](auto name) {
      return known.contains(name) || is_index(name);
    });
  });
}

/// Integers may, as in `j - i` once `j` is known to be `i + 4`. Reals don't, for fear of a NaN.
bool may_cancel(const Instruction& instruction, const Registers& unchosen) {
  const std::vector<std::string_view> types = instruction.types();
  const bool is_real = !types.empty() && types.front().find('f') != std::string_view::npos;
  return !is_real && instruction.opcode != "mov" &&
         !std::ranges::all_of(names_read_by(instruction),
                              [&](auto name) { return unchosen.contains(name); });
}

Registers run_time_values_of(const Function& function, const Body& body,
                             const Registers& unchosen) {
  return registers_always_given(body, [&](const Instruction& instruction, const Registers& known) {
    if (is_load(instruction)) return loads_at_run_time(instruction, function);
    if (is_test(instruction) || may_cancel(instruction, unchosen)) return false;
    const auto is_known = [&](const Operand& operand) {
      return std::ranges::any_of(names_in(operand),
                                 [&](auto name) { return known.contains(name) || is_index(name); });
    };
    const auto sources = std::span(instruction.operands).subspan(1);
    const bool chooses =
        (instruction.opcode == "selp" || instruction.opcode == "slct") && sources.size() == 3;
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
  Registers settled = unchosen_values_of(function, body);
  settled.merge(run_time_values_of(function, body, settled));
  return !std::ranges::all_of(taken, [&](auto name) { return settled.contains(name); });
}

}  // namespace kerndock::ptx
