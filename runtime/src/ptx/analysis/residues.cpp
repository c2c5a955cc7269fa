#include "ptx/analysis/residues.hpp"

#include <algorithm>
#include <functional>

#include "ptx/analysis/usage.hpp"

namespace kerndock::ptx {
namespace {

using MaybeResidues = std::optional<Residues::Values>;

constexpr std::size_t most_residues = 256;
constexpr int most_sweeps = 2 * most_residues;

template <class Operation>
MaybeResidues each_with_each(const MaybeResidues& a, const MaybeResidues& b, std::int64_t modulus,
                             Operation operation) {
  if (!a || !b) return std::nullopt;
  Residues::Values results;
  for (const std::int64_t one : *a) {
    for (const std::int64_t other : *b) {
      results.insert((operation(one, other) % modulus + modulus) % modulus);
      if (results.size() > most_residues) return std::nullopt;
    }
  }
  return results;
}

/// Whether its results are whole integers of at least 32 bits.
bool keeps_an_index_whole(const Instruction& instruction) {
  const auto is_wide_enough = [](std::string_view type) { return integer_bits(type) >= 32; };
  return std::ranges::all_of(instruction.types(), is_wide_enough) && !instruction.has("hi") &&
         !instruction.has("sat") && instruction.operands.front().kind == Operand::Kind::name;
}

}  // namespace

Residues::Residues(const Body& body, const std::map<std::string_view, std::int64_t>& given,
                   std::int64_t modulus)
    : modulus_(modulus) {
  for (const auto& [name, variable] : body.variables) {
    if (variable.space == Space::reg) held_[name] = Values();
  }
  for (const auto& [name, value] : given) held_[name] = Values{value % modulus};
  bool has_grown = true;
  for (int round = 0; round < most_sweeps && has_grown; ++round) {
    has_grown = false;
    for (const Block& block : body.blocks) {
      for (const Step& step : block.steps) has_grown |= follow(step.instruction);
    }
  }
  if (has_grown) held_.clear();
}

std::optional<Residues::Values> Residues::of(const Operand& operand) const {
  if (operand.kind == Operand::Kind::address && operand.items.size() == 1) {
    return of(operand.items.front());
  }
  const bool is_number = operand.kind == Operand::Kind::integer;
  const auto held = operand.kind == Operand::Kind::name ? held_.find(operand.name) : held_.end();
  if (!is_number && held == held_.end()) return std::nullopt;
  const std::int64_t more = is_number ? static_cast<std::int64_t>(operand.bits) : operand.offset;
  return each_with_each(is_number ? Values{0} : held->second, Values{more % modulus_}, modulus_,
                        std::plus());
}

std::optional<Residues::Values> Residues::result_of(const Instruction& instruction) const {
  const std::vector<Operand>& operands = instruction.operands;
  if (!keeps_an_index_whole(instruction) || operands.size() < 2) return std::nullopt;
  const std::string& opcode = instruction.opcode;
  const bool is_parameter = opcode == "ld" && instruction.space() == Space::param;
  MaybeResidues a = of(operands[1]);
  if (is_parameter || opcode == "mov" || opcode == "cvta" || opcode == "cvt") return a;
  if (operands.size() < 3) return std::nullopt;

  const MaybeResidues b = of(operands[2]);
  const std::uint64_t number = operands[2].kind == Operand::Kind::integer ? operands[2].bits : 64;
  // Compilers use `or` to add a little to a multiple.
  if (opcode == "add" || (opcode == "or" && number < 16)) {
    return each_with_each(a, b, modulus_, std::plus());
  }
  if (opcode == "sub") return each_with_each(a, b, modulus_, std::minus());
  if (opcode == "mul") return each_with_each(a, b, modulus_, std::multiplies());
  if (opcode == "shl" && number < 31) {
    return each_with_each(a, Values{std::int64_t{1} << number}, modulus_, std::multiplies());
  }
  if (opcode != "mad" || operands.size() != 4) return std::nullopt;
  return each_with_each(each_with_each(a, b, modulus_, std::multiplies()), of(operands[3]),
                        modulus_, std::plus());
}

bool Residues::follow(const Instruction& instruction) {
  if (!has_destination(instruction)) return false;
  const MaybeResidues result = result_of(instruction);
  bool has_grown = false;
  for (const std::string_view name : names_in(instruction.operands.front())) {
    MaybeResidues& held = held_[name];
    if (!held) continue;
    const std::size_t before = held->size();
    if (result) held->insert(result->begin(), result->end());
    if (!result || held->size() > most_residues) held.reset();
    has_grown |= !held || held->size() != before;
  }
  return has_grown;
}

}  // namespace kerndock::ptx
