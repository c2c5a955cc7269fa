#include "ptx/analysis/estimate.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/fail.hpp"

namespace kerndock::ptx {
namespace {

constexpr std::size_t most_terms = 24;
constexpr int highest_power = 4;
constexpr std::size_t most_comparisons = 2048;

/// The launch's symbols in `value`, once each thread's index in the grid, and steps of a whole
/// grid, are taken out. With `in_strides`, so are steps of a whole block.
Symbols beside_grid_index(Polynomial value, bool in_strides) {
  for (Symbol axis = 0; axis < 3; ++axis) {
    const Polynomial thread = Polynomial::of(symbol::thread + axis);
    const Polynomial scale = value.factor_of(symbol::thread + axis);
    const Polynomial size = Polynomial::of(symbol::block_size + axis);
    // As in `blockIdx.x * blockDim.y + threadIdx.y`, the grid's axis may be another.
    const Symbols blocks =
        value.factor_of(symbol::block_size + axis).symbols() & all_axes(symbol::block);
    const Symbol along = blocks != 0 ? std::countr_zero(blocks) - symbol::block : axis;
    if (scale.is_zero() || value.factor_of(symbol::block + along).is_zero()) continue;
    const Polynomial rest = value - scale * (thread + Polynomial::of(symbol::block + along) * size);
    value = rest.without(only(in_strides ? symbol::block_size + axis : symbol::grid_size + along));
  }
  return value.symbols() & launch_symbols;
}

bool is_small(const Polynomial& value) {
  for (const auto& [monomial, coefficient] : value.terms()) {
    if (std::abs(coefficient) > 0x1p100 || std::abs(coefficient) < 0x1p-100) return false;
    for (const auto& [one, power] : monomial) {
      if (std::abs(power) > highest_power) return false;
    }
  }
  return value.terms().size() <= most_terms;
}

void note_divisor(const Polynomial& dividend, double divisor, Bounds& bounds) {
  if (divisor < 2 || divisor > 1024) return;
  for (Symbols left = dividend.symbols(); left != 0; left &= left - 1) {
    std::int64_t& largest = bounds.divisors[std::countr_zero(left)];
    largest = std::max(largest, static_cast<std::int64_t>(divisor));
  }
}

void note_comparison(const Estimate& difference, Bounds& bounds) {
  if (bounds.comparisons.size() == most_comparisons) {
    fail(Code::unsupported, "it makes over {} comparisons", most_comparisons);
  }
  bounds.comparisons.insert(difference.value.value_or(Polynomial()));
  bounds.in_comparisons |= difference.sources;
  if ((difference.sources & index_symbols) != 0) bounds.in_guards |= difference.sources;
  bounds.shape_work |= work_shape(difference);
}

/// A compiler divides by taking the high half of a product with a large constant.
Polynomial product_of(const Instruction& instruction, const Polynomial& a, const Polynomial& b,
                      unsigned bits) {
  const double range = std::exp2(bits);
  const bool is_magic = !instruction.has("lo") && instruction.has(bits == 32 ? "u32" : "u64") &&
                        b.symbols() == 0 && b.constant() < 0;
  const Polynomial product = a * (is_magic ? b + Polynomial(range) : b);
  return product * Polynomial(instruction.has("hi") ? 1 / range : 1);
}

/// None for an instruction that isn't a polynomial, rounding apart.
std::optional<Polynomial> arithmetic(const Instruction& instruction,
                                     const std::vector<Polynomial>& values, unsigned bits,
                                     Bounds& bounds) {
  const std::string& opcode = instruction.opcode;
  const Polynomial &a = values[0], &b = values[1];
  if (opcode == "mov" || opcode == "cvt" || opcode == "cvta") return a;
  if (opcode == "add" || opcode == "or") return a + b;
  if (opcode == "sub") return a - b;
  if (opcode == "neg") return Polynomial() - a;
  if (opcode == "not") return Polynomial(-1) - a;
  if (opcode == "mul" || opcode == "mad" || opcode == "mul24" || opcode == "mad24") {
    return product_of(instruction, a, b, bits) + values[2];
  }
  if (opcode == "div") {
    if (b.symbols() == 0) note_divisor(a, b.constant(), bounds);
    return b.inverse() ? std::optional(a * *b.inverse()) : std::nullopt;
  }
  if (opcode == "bfi" && values[2].symbols() == 0) {
    return a * Polynomial(std::exp2(std::clamp(values[2].constant(), 0.0, 64.0))) + b;
  }
  if ((opcode != "shl" && opcode != "shr") || b.symbols() != 0) return std::nullopt;
  const double scale = std::exp2(std::clamp(b.constant(), 0.0, 64.0));
  if (opcode == "shl") return a * Polynomial(scale);
  if (b.constant() >= bits - 1) return Polynomial();  // Its sign.
  note_divisor(a, scale, bounds);
  return a * Polynomial(1 / scale);
}

/// For the rest: the operand that is likelier to be taken, or 0 for a remainder.
std::optional<Polynomial> approximation(std::string_view opcode, const Polynomial& a,
                                        const Polynomial& b, Bounds& bounds) {
  if (opcode == "min" || opcode == "max" || opcode == "selp") {
    return a.symbols() == 0 || (b.symbols() & ~a.symbols() & index_symbols) != 0 ? b : a;
  }
  if (opcode == "xor" || opcode == "abs") return a;
  if (opcode == "bfe") return Polynomial();
  if (opcode != "rem" && opcode != "and") return std::nullopt;
  const double number = b.symbols() == 0 ? b.constant() : 0;
  // A division of 64 bits first tests whether 32 will do.
  if (number == -0x1p32) return std::nullopt;
  if (opcode == "and" && (number < 0 || number >= 0x1p20)) return a;
  note_divisor(a, opcode == "and" ? number + 1 : number, bounds);
  return Polynomial();
}

}  // namespace

Symbols values_shape(const Estimate& estimate) {
  return estimate.shape_values | beside_grid_index(estimate.value.value_or(Polynomial()), false);
}

Symbols work_shape(const Estimate& estimate) {
  return estimate.shape_work | beside_grid_index(estimate.value.value_or(Polynomial()), true);
}

Estimate blend(std::span<const Estimate> inputs) {
  Estimate result;
  for (const Estimate& input : inputs) {
    result.sources |= input.sources;
    result.shape_values |= values_shape(input);
    result.shape_work |= work_shape(input);
  }
  return result;
}

Estimate combine(const Instruction& instruction, std::span<const Estimate> inputs, unsigned bits,
                 Bounds& bounds) {
  const std::string& opcode = instruction.opcode;
  // A third operand of these is a predicate.
  if ((opcode == "setp" || opcode == "selp") && inputs.size() > 2) inputs = inputs.first(2);
  std::vector<Polynomial> values;
  Estimate exact;
  for (const Estimate& input : inputs) {
    if (input.value) values.push_back(*input.value);
    exact.sources |= input.sources;
    exact.shape_values |= input.shape_values;
    exact.shape_work |= input.shape_work;
  }
  if (bits == 0 || values.empty() || values.size() != inputs.size()) return blend(inputs);
  values.resize(3);
  exact.value = arithmetic(instruction, values, bits, bounds);
  if (exact.value) return is_small(*exact.value) ? exact : blend(inputs);

  if (opcode == "setp" || opcode == "min" || opcode == "max") {
    exact.value = values[0] - values[1];
    note_comparison(exact, bounds);
  }
  if (opcode == "setp") {
    const auto has = [&](const char* relation) { return instruction.has(relation); };
    const bool is_above = std::ranges::any_of(std::array{"gt", "le", "hi", "ls"}, has);
    const bool is_below = std::ranges::any_of(std::array{"lt", "ge", "lo", "hs"}, has);
    if (is_above) bounds.tested_for_positive.insert(values[0] - values[1]);
    if (is_below) bounds.tested_for_positive.insert(values[1] - values[0]);
  }
  Estimate rough = blend(inputs);
  rough.value = approximation(opcode, values[0], values[1], bounds);
  const bool is_lane = (opcode == "rem" || opcode == "and") && values[1].symbols() == 0 &&
                       values[1].constant() > 0 && values[1].constant() <= 32;
  if (is_lane) rough.shape_work = exact.shape_work;
  return rough;
}

}  // namespace kerndock::ptx
