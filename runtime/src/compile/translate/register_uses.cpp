#include "compile/translate/register_uses.hpp"

#include <algorithm>
#include <vector>

namespace kerndock::compile {
namespace {

bool any_is_in(const std::vector<std::string_view>& names, const std::set<std::string_view>& set) {
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view name) { return set.contains(name); });
}

}  // namespace

RegisterUses::RegisterUses(
    const ptx::Function& function, const ptx::Body& body,
    const std::function<std::optional<Match>(const ptx::Instruction&)>& match) {
  for (const ptx::Variable& result : function.results) read_.insert(result.name);
  showing_nan_ = read_;
  for (const ptx::Block& block : body.blocks) {
    for (const auto& [instruction, position, statement] : block.steps) {
      const std::vector<std::string_view> names = ptx::names_read_by(instruction);
      read_.insert(names.begin(), names.end());
      const std::optional<Match> found = instruction.has("f32") ? match(instruction) : std::nullopt;
      if (!found || !found->is(Form::makes_own_nan)) {
        showing_nan_.insert(names.begin(), names.end());
      }
    }
  }
  if (read_.contains("%envreg1")) find_grid_tests(body);
}

void RegisterUses::find_grid_tests(const ptx::Body& body) {
  std::set<std::string_view> derived{"%envreg1", "%envreg2"};
  for (const ptx::Block& block : body.blocks) {
    for (const auto& [instruction, position, statement] : block.steps) {
      if (!any_is_in(ptx::names_read_by(instruction), derived)) continue;
      if (instruction.opcode == "bra") {
        for (const std::size_t next : block.successors()) after_grid_test_.insert(next);
      } else if (ptx::has_destination(instruction)) {
        derived.insert(instruction.operands.front().name);
      }
    }
  }
}

bool RegisterUses::is_read(const ptx::Operand& registers) const {
  return any_is_in(ptx::names_in(registers), read_);
}

bool RegisterUses::may_show_nan(const ptx::Operand& registers) const {
  return any_is_in(ptx::names_in(registers), showing_nan_);
}

}  // namespace kerndock::compile
