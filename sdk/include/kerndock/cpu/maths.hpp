#pragma once

// The maths that CUDA has and C lacks. The fast, rough intrinsics are the exact functions here.

#include <math.h>  // NOLINT(modernize-deprecated-headers): CUDA has these in the global namespace

#include <initializer_list>
#include <type_traits>

namespace kerndock_cpu {

template <class A, class B>
using IfNumbers = std::enable_if_t<std::is_arithmetic_v<decltype(A() + B())> &&
                                       !std::is_class_v<A> && !std::is_class_v<B>,
                                   decltype(A() + B())>;

inline constexpr double pi = 3.14159265358979323846;

/// The sine of `x` half turns, exact at every multiple of a half.
inline double sin_of_half_turns(double x) {
  const double turn = remainder(x, 2);
  return sin(pi * (fabs(turn) > 0.5 ? copysign(1, turn) - turn : turn));
}

inline double cos_of_half_turns(double x) { return sin(pi * (0.5 - fabs(remainder(x, 2)))); }

/// The `x` for which erfc(x) is `y`, by Newton's method on the logarithm, which is nearly straight.
inline double inverse_erfc(double y) {
  if (y == 0 || y == 2) return y == 0 ? INFINITY : -INFINITY;
  if (y > 1) return -inverse_erfc(2 - y);
  double x = sqrt(-log(y));
  for (int step = 0; step < 8; ++step) x += log(erfc(x) / y) * erfc(x) * exp(x * x) * sqrt(pi) / 2;
  return x;
}

inline double inverse_erf(double y) {
  if (fabs(y) > 0.5) return copysign(inverse_erfc(1 - fabs(y)), y);
  double x = y;
  for (int step = 0; step < 6; ++step) x -= (erf(x) - y) * exp(x * x) * sqrt(pi) / 2;
  return x;
}

inline double length_of(std::initializer_list<double> parts) {
  double length = 0;
  for (const double part : parts) length = hypot(length, part);
  return length;
}

/// Keeps the compiler from fusing the operation that made `x` with the next.
template <class Real>
Real rounded(Real x) {
  const volatile Real kept = x;
  return kept;
}

}  // namespace kerndock_cpu

// These are templates, so that where the C library or the file has the same name, that is taken.

/// Of a number and NaN, these give the number.
template <class A, class B>
kerndock_cpu::IfNumbers<A, B> min(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return y < x || x != x ? y : x;  // NOLINT(misc-redundant-expression)
}
template <class A, class B>
kerndock_cpu::IfNumbers<A, B> max(A a, B b) {
  const decltype(a + b) x = a, y = b;
  return y > x || x != x ? y : x;  // NOLINT(misc-redundant-expression)
}
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

/// Defines `name` for floats and doubles, and `namef`. `result` uses the double `x`.
#define KERNDOCK_FUNCTION(name, result)                               \
  template <class = void>                                             \
  double name(double x) {                                             \
    return result;                                                    \
  }                                                                   \
  template <class = void>                                             \
  float name##f(float x) {                                            \
    return static_cast<float>(name(double{x}));                       \
  }                                                                   \
  template <class Real>                                               \
  std::enable_if_t<std::is_same_v<Real, float>, float> name(Real x) { \
    return name##f(x);                                                \
  }

KERNDOCK_FUNCTION(rsqrt, 1 / sqrt(x))
KERNDOCK_FUNCTION(rcbrt, 1 / cbrt(x))
KERNDOCK_FUNCTION(sinpi, kerndock_cpu::sin_of_half_turns(x))
KERNDOCK_FUNCTION(cospi, kerndock_cpu::cos_of_half_turns(x))
KERNDOCK_FUNCTION(erfinv, kerndock_cpu::inverse_erf(x))
KERNDOCK_FUNCTION(erfcinv, kerndock_cpu::inverse_erfc(x))
KERNDOCK_FUNCTION(normcdf, erfc(-x / sqrt(2.0)) / 2)
KERNDOCK_FUNCTION(normcdfinv, -sqrt(2.0) * kerndock_cpu::inverse_erfc(2 * x))

#undef KERNDOCK_FUNCTION

template <class Real>
void sincospi(double x, Real* sine, Real* cosine) {
  *sine = static_cast<Real>(sinpi(x));
  *cosine = static_cast<Real>(cospi(x));
}
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }

inline double rhypot(double x, double y) { return 1 / hypot(x, y); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline double norm3d(double x, double y, double z) { return kerndock_cpu::length_of({x, y, z}); }
inline double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
inline double norm4d(double x, double y, double z, double w) {
  return kerndock_cpu::length_of({x, y, z, w});
}
inline double rnorm4d(double x, double y, double z, double w) { return 1 / norm4d(x, y, z, w); }
inline float norm3df(float x, float y, float z) { return static_cast<float>(norm3d(x, y, z)); }
inline float rnorm3df(float x, float y, float z) { return static_cast<float>(rnorm3d(x, y, z)); }
inline float norm4df(float x, float y, float z, float w) {
  return static_cast<float>(norm4d(x, y, z, w));
}
inline float rnorm4df(float x, float y, float z, float w) {
  return static_cast<float>(rnorm4d(x, y, z, w));
}

inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return x > 0 ? min(x, 1.0F) : 0; }

// glibc declares these names for itself, and doesn't export them.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf

// Arithmetic that is rounded to nearest, and never fused. The other modes are not here.
#define KERNDOCK_ARITHMETIC(letter, Real)                                                 \
  inline Real __##letter##add_rn(Real a, Real b) {                                        \
    return kerndock_cpu::rounded(a) + kerndock_cpu::rounded(b);                           \
  }                                                                                       \
  inline Real __##letter##sub_rn(Real a, Real b) {                                        \
    return kerndock_cpu::rounded(a) - kerndock_cpu::rounded(b);                           \
  }                                                                                       \
  inline Real __##letter##mul_rn(Real a, Real b) { return kerndock_cpu::rounded(a * b); } \
  inline Real __##letter##div_rn(Real a, Real b) { return a / b; }                        \
  inline Real __##letter##rcp_rn(Real x) { return 1 / x; }                                \
  inline Real __##letter##sqrt_rn(Real x) { return sqrt(x); }

KERNDOCK_ARITHMETIC(f, float)
KERNDOCK_ARITHMETIC(d, double)

#undef KERNDOCK_ARITHMETIC

inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
