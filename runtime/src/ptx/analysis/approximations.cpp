#include "ptx/analysis/approximations.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "ptx/analysis/definitions.hpp"

namespace kerndock::ptx {
namespace {

bool is_test(const Instruction& instruction) {
  return instruction.opcode == "setp" || instruction.opcode == "set";
}

/// Integers may cancel, as in `j - i` once `j` is known to be `i + 4`. Reals don't, for fear of a
/// NaN.
bool works_on_integers(const Instruction& instruction) {
  const std::vector<std::string_view> types = instruction.types();
  const bool is_real = !types.empty() && types.front().find('f') != std::string_view::npos;
  return !is_real && instruction.opcode != "mov";
}

/// The registers of which the assembler makes the same, whatever it learns of the tests' results or
/// of which buffers are one.
class SettledValues {
 public:
  SettledValues(const Function& function, const Body& body, bool is_block_known)
      : function_(function), body_(body), is_block_known_(is_block_known) {
    for (const Block& block : body.blocks) {
      for (const Step& step : block.steps) {
        if (!has_destination(step.instruction)) continue;
        for (const auto name : names_in(step.instruction.operands.front())) ++writes_[name];
      }
    }
    unloaded_ = always(&SettledValues::is_unloaded);
    unchosen_ = always(&SettledValues::is_unchosen);
    made_at_run_time_ = always(&SettledValues::is_made_at_run_time);
  }

  [[nodiscard]] bool contains(std::string_view name) const {
    return unchosen_.contains(name) || made_at_run_time_.contains(name);
  }

 private:
  using Rule = bool (SettledValues::*)(const Instruction&, const Registers&) const;

  [[nodiscard]] Registers always(Rule rule) const {
    return registers_always_given(body_, std::bind_front(rule, this));
  }

  [[nodiscard]] bool is_index(std::string_view name) const {
    if (name.starts_with("%tid.") || name.starts_with("%ntid.")) return !is_block_known_;
    return name.starts_with("%ctaid.") || name.starts_with("%nctaid.");
  }

  [[nodiscard]] bool loads_an_argument(const Instruction& load) const {
    return load.space() == Space::param && function_.is_kernel &&
           std::ranges::any_of(names_read_by(load), [&](auto name) {
             return std::ranges::count(function_.parameters, name, &Variable::name) != 0;
           });
  }

  /// The assembler may keep a local array in registers, and may inline a call.
  [[nodiscard]] bool loads_at_run_time(const Instruction& load) const {
    return load.space() == Space::param ? loads_an_argument(load) : load.space() != Space::local;
  }

  [[nodiscard]] bool is_unloaded(const Instruction& instruction, const Registers& known) const {
    if (is_load(instruction)) return loads_an_argument(instruction);
    return std::ranges::all_of(names_read_by(instruction), [&](auto name) {
      return known.contains(name) || !writes_.contains(name);
    });
  }

  /// Two loads may turn out to be of one value, as where a buffer is passed twice.
  [[nodiscard]] bool mixes_loads(const Instruction& instruction) const {
    Registers loaded;
    for (const std::string_view name : names_read_by(instruction)) {
      if (writes_.contains(name) && !unloaded_.contains(name)) loaded.insert(name);
    }
    return works_on_integers(instruction) && loaded.size() > 1;
  }

  /// It is one expression whatever any test gives.
  [[nodiscard]] bool is_unchosen(const Instruction& instruction, const Registers& known) const {
    const auto is_rewritten = [&](auto name) { return writes_.at(name) != 1; };
    if (std::ranges::any_of(names_in(instruction.operands.front()), is_rewritten)) return false;
    if (is_load(instruction)) return loads_at_run_time(instruction);
    if (is_test(instruction) || mixes_loads(instruction)) return false;
    return std::ranges::all_of(names_read_by(instruction),
                               [&](auto name) { return known.contains(name) || is_index(name); });
  }

  [[nodiscard]] bool may_cancel(const Instruction& instruction) const {
    const auto is_chosen = [&](auto name) { return !unchosen_.contains(name); };
    return mixes_loads(instruction) || (works_on_integers(instruction) &&
                                        std::ranges::any_of(names_read_by(instruction), is_chosen));
  }

  [[nodiscard]] bool is_made_at_run_time(const Instruction& instruction,
                                         const Registers& known) const {
    if (is_load(instruction)) return loads_at_run_time(instruction);
    if (is_test(instruction) || may_cancel(instruction)) return false;
    const auto is_known = [&](const Operand& operand) {
      return std::ranges::any_of(names_in(operand),
                                 [&](auto name) { return known.contains(name) || is_index(name); });
    };
    const auto sources = std::span(instruction.operands).subspan(1);
    const bool chooses =
        (instruction.opcode == "selp" || instruction.opcode == "slct") && sources.size() == 3;
    return chooses ? std::ranges::all_of(sources.first(2), is_known)
                   : std::ranges::any_of(sources, is_known);
  }

  const Function& function_;
  const Body& body_;
  bool is_block_known_;
  std::map<std::string_view, int> writes_;
  Registers unloaded_;  ///< They owe nothing to memory, but for the kernel's arguments.
  Registers unchosen_;
  Registers made_at_run_time_;
};

}  // namespace

bool has_foldable_approximation(const Function& function, const Body& body, bool is_block_known) {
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
  const SettledValues settled(function, body, is_block_known);
  return !std::ranges::all_of(taken, [&](auto name) { return settled.contains(name); });
}

}  // namespace kerndock::ptx
