#pragma once

// Converting one value between element types, where it fits.

#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>

#include "kerndock/type.hpp"

namespace kerndock::schema {

/// Holds any element exactly. The unsigned form is only for what the signed one can't hold.
using Number = std::variant<std::int64_t, std::uint64_t, double, std::complex<double>>;

/// The `element` at `source`, which need not be aligned.
Number load_number(Element element, const void* source);

/// Stores `number` as an `element`, if it fits. Rounding to the nearest floating-point value counts
/// as fitting; overflowing, and losing a fraction or an imaginary part, don't.
[[nodiscard]] bool store_number(const Number& number, Element element, void* target);

/// The shortest text that reads back as the same `element`.
std::string spell_number(const Number& number, Element element);

/// The values of an integer element, as far as 64 signed bits reach.
struct Range {
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::int64_t max = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] constexpr bool holds(std::int64_t value) const {
    return min <= value && value <= max;
  }
};
Range range_of(Element element);

}  // namespace kerndock::schema
