// Conversions for the two 16-bit floating-point formats.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kerndock/type.hpp"

namespace kerndock {
namespace {

/// A 16-bit IEEE format: a sign, an exponent, and `FractionBits` of fraction.
template <int FractionBits>
struct Format {
  static constexpr int one = 1 << FractionBits;
  static constexpr int sign = 0x8000;
  static constexpr int infinity = sign - one;
  static constexpr int min_exponent = 1 - infinity / one / 2;

  static std::uint16_t encode(double value) {
    const int negative = std::signbit(value) ? sign : 0;
    if (std::isnan(value)) return static_cast<std::uint16_t>(negative | infinity | one / 2);
    const double size = std::min(std::abs(value), std::numeric_limits<double>::max());
    const int exponent = size == 0 ? min_exponent : std::max(std::ilogb(size), min_exponent);
    // A significand that rounds up to the next power of two carries into the exponent.
    const int significand = static_cast<int>(std::rint(std::ldexp(size, FractionBits - exponent)));
    const int bits = (exponent - min_exponent) * one + significand;
    return static_cast<std::uint16_t>(negative | std::min(bits, infinity));
  }

  static double decode(std::uint16_t bits) {
    const int magnitude = bits & (sign - 1);
    const int steps = std::max(magnitude / one - 1, 0);
    double size = std::ldexp(magnitude - steps * one, min_exponent + steps - FractionBits);
    if (magnitude == infinity) size = std::numeric_limits<double>::infinity();
    if (magnitude > infinity) size = std::numeric_limits<double>::quiet_NaN();
    return (bits & sign) != 0 ? -size : size;
  }
};

}  // namespace

Half::Half(double value) noexcept : bits(Format<10>::encode(value)) {}
Half::operator double() const noexcept { return Format<10>::decode(bits); }

BFloat16::BFloat16(double value) noexcept : bits(Format<7>::encode(value)) {}
BFloat16::operator double() const noexcept { return Format<7>::decode(bits); }

}  // namespace kerndock
