#pragma once

// Floating-point arrays as lists of doubles, and how precise each type is.

#include <vector>

#include "base/random.hpp"
#include "tools/arrays/array.hpp"

namespace kerndock::tools::check {

/// A complex number is two of them, the real part first.
using Reals = std::vector<double>;

struct Precision {
  double epsilon = 0;    ///< The gap from 1 to the next value.
  double tiny = 0;       ///< The least value above 0.
  double tolerance = 0;  ///< The default for `check.tolerance`.

  /// Whether it is that of a type with 16 bits or fewer.
  [[nodiscard]] bool is_coarse() const { return epsilon > 1e-6; }
  /// Takes on whatever is worse in `other`.
  void lower_to(const Precision& other);
};

/// What is not floating-point has that of an `f32`.
Precision precision_of(Element element);

/// The nearest value of that type, or of its parts. NaN if it overflows.
double round_to(Element element, double value);

Reals reals_of(const Array& array);
/// `lane` is a floating-point type. What overflows it becomes 0.
Array array_of(const Reals& reals, Type lane);

/// The median size of those that are finite and not 0; or 0.
double typical_size(const Reals& reals);

/// From 0.5 to 1 in size, and of either sign.
double random_weight(Random& random);

/// Each value, as another rounding to that type might have left it. Equal values stay equal, and 0
/// stays 0. An odd `turn` moves each the other way from the turn before.
Reals rounded_otherwise(Reals values, Element element, std::uint64_t turn);

}  // namespace kerndock::tools::check
