#pragma once

// CUDA's conversions with a rounding mode: to nearest (rn), toward zero (rz), up (ru), down (rd).

#include <cmath>
#include <limits>

namespace kerndock_cpu {

enum class Rounding { rn, rz, ru, rd };

/// As on a GPU, what is out of range saturates.
template <class Integer, Rounding Mode, class Real>
Integer to_integer(Real x) {
  using Limits = std::numeric_limits<Integer>;
  // NaN gives 0, but the top bit alone where 64 bits are involved.
  if (std::isnan(x)) {
    return sizeof(Real) < 8 && sizeof(Integer) < 8
               ? 0
               : static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
  }
  const Real whole = Mode == Rounding::rn   ? std::rint(x)
                     : Mode == Rounding::rz ? std::trunc(x)
                     : Mode == Rounding::ru ? std::ceil(x)
                                            : std::floor(x);
  if (whole <= static_cast<Real>(Limits::min())) return Limits::min();
  return whole >= static_cast<Real>(Limits::max()) ? Limits::max() : static_cast<Integer>(whole);
}

/// Given the nearest `Real` to some value, and the sign of what that left out, rounds by `Mode`.
template <Rounding Mode, class Real, class Excess>
Real directed(Real nearest, Excess left_out) {
  const bool up = Mode == Rounding::ru || (Mode == Rounding::rz && nearest < 0);
  const bool down = Mode == Rounding::rd || (Mode == Rounding::rz && nearest > 0);
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  if (up && left_out > 0) return std::nextafter(nearest, infinity);
  return down && left_out < 0 ? std::nextafter(nearest, -infinity) : nearest;
}

/// A long double holds every 64-bit integer exactly.
template <class Real, Rounding Mode, class Number>
Real to_real(Number x) {
  const auto nearest = static_cast<Real>(x);
  if constexpr (Mode == Rounding::rn) return nearest;
  return directed<Mode>(nearest, static_cast<long double>(x) - nearest);
}

}  // namespace kerndock_cpu

#define KERNDOCK_CAST(name, mode, From, To, how) \
  inline To name##_##mode(From x) { return kerndock_cpu::how<To, kerndock_cpu::Rounding::mode>(x); }
#define KERNDOCK_CASTS(name, From, To, how) \
  KERNDOCK_CAST(name, rn, From, To, how)    \
  KERNDOCK_CAST(name, rz, From, To, how)    \
  KERNDOCK_CAST(name, ru, From, To, how)    \
  KERNDOCK_CAST(name, rd, From, To, how)
#define KERNDOCK_INTEGER_CASTS(name, Integer)                  \
  KERNDOCK_CASTS(__float2##name, float, Integer, to_integer)   \
  KERNDOCK_CASTS(__double2##name, double, Integer, to_integer) \
  KERNDOCK_CASTS(__##name##2float, Integer, float, to_real)    \
  KERNDOCK_CASTS(__##name##2double, Integer, double, to_real)

KERNDOCK_INTEGER_CASTS(int, int)
KERNDOCK_INTEGER_CASTS(uint, unsigned)
KERNDOCK_INTEGER_CASTS(ll, long long)
KERNDOCK_INTEGER_CASTS(ull, unsigned long long)
KERNDOCK_CASTS(__double2float, double, float, to_real)

#undef KERNDOCK_INTEGER_CASTS
#undef KERNDOCK_CASTS
#undef KERNDOCK_CAST
