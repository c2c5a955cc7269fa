#pragma once

// A register's value as a polynomial, roughly, and what each instruction makes of those.

#include <optional>
#include <set>
#include <span>

#include "ptx/analysis/polynomial.hpp"
#include "ptx/module.hpp"

namespace kerndock::ptx {

struct Estimate {
  /// None for data.
  std::optional<Polynomial> value{};
  /// All that it was made from.
  Symbols sources = 0;
  /// As the two functions below give, for the parts that `value` no longer shows.
  Symbols shape_values = 0;
  Symbols shape_work = 0;
};

/// The launch's symbols that it depends on, other than through a thread's index in the grid.
Symbols values_shape(const Estimate& estimate);
/// The same, but a lane's number, and several elements for each thread, don't count.
Symbols work_shape(const Estimate& estimate);

/// What arithmetic shows of the bounds on indices.
struct Bounds {
  /// One side less the other, for each comparison, `min` and `max` of integers.
  std::set<Polynomial> comparisons;
  /// Each `d` of which it asks whether `d > 0`. A compiler writes `i >= 1000` as `i > 999`.
  std::set<Polynomial> tested_for_positive;
  /// The largest constant that each symbol is divided by, or 0.
  Values divisors{};
  Symbols in_comparisons = 0;
  /// Those that are compared with an index.
  Symbols in_guards = 0;
  /// The `work_shape` of the comparisons.
  Symbols shape_work = 0;
};

/// Data that is made from `inputs`.
Estimate blend(std::span<const Estimate> inputs);

/// The result of `instruction`. `bits` is 0 unless it works on integers.
Estimate combine(const Instruction& instruction, std::span<const Estimate> inputs, unsigned bits,
                 Bounds& bounds);

}  // namespace kerndock::ptx
