#include "ptx/rewrite/approximations.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "ptx/body.hpp"

namespace kerndock::ptx {
namespace {

/// The registers that are made of constants alone, as a body is gone through from its start.
class ConstantRegisters {
 public:
  explicit ConstantRegisters(std::span<const Statement> body) {
    for (const Statement& statement : body) {
      for (const std::string_view name : written_by(statement)) ++writes_[name];
    }
  }

  [[nodiscard]] bool has(std::string_view name) const { return constants_.contains(name); }

  void go_past(const Statement& statement) {
    if (std::holds_alternative<Label>(statement)) {
      std::erase_if(constants_, [&](std::string_view name) { return writes_[name] > 1; });
    }
    const auto* instruction = std::get_if<Instruction>(&statement);
    const bool is_constant =
        instruction != nullptr && !instruction->guard &&
        std::ranges::all_of(names_read_by(*instruction), [&](auto name) { return has(name); });
    for (const std::string_view name : written_by(statement)) {
      constants_.erase(name);
      if (is_constant) constants_.insert(name);
    }
  }

 private:
  static std::vector<std::string_view> written_by(const Statement& statement) {
    const auto* instruction = std::get_if<Instruction>(&statement);
    if (instruction == nullptr || !has_destination(*instruction)) return {};
    return names_in(instruction->operands.front());
  }

  std::map<std::string_view, int> writes_;
  std::set<std::string_view> constants_;
};

std::string hiding_of(std::string_view name, std::uint64_t bits) {
  if (bits == 32) return text("or.b32 {0}, {0}, $kd_zero;\n", name);
  return text("cvt.u{1}.u32 $kd_b{1}, $kd_zero; or.b{1} {0}, {0}, $kd_b{1};\n", name, bits);
}

}  // namespace

std::map<std::size_t, std::string> hide_operands_of_approximations(
    std::span<const Statement> body) {
  std::map<std::size_t, std::string> code;
  ConstantRegisters constants(body);
  for (std::size_t place = 0; place < body.size(); constants.go_past(body[place++])) {
    const auto* instruction = std::get_if<Instruction>(&body[place]);
    if (instruction == nullptr || (!instruction->has("approx") && !instruction->has("full"))) {
      continue;
    }
    const std::vector<std::string_view> types = instruction->types();
    for (std::size_t i = 1; i < instruction->operands.size() && !types.empty(); ++i) {
      for (const std::string_view name : names_in(instruction->operands[i])) {
        if (!constants.has(name)) code[place] += hiding_of(name, 8 * size_of_type(types.back()));
      }
    }
  }
  return code;
}

}  // namespace kerndock::ptx
