// Stands in for the toolkit's header, on the CPU.
#pragma once

#include <cmath>

#include "kerndock/cpu/vectors.hpp"

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = float2;

#define KERNDOCK_COMPLEX(C, Real, f)                                                      \
  inline C make_##C(Real real, Real imaginary) { return {real, imaginary}; }              \
  inline Real cuCreal##f(C z) { return z.x; }                                             \
  inline Real cuCimag##f(C z) { return z.y; }                                             \
  inline Real cuCabs##f(C z) { return std::hypot(z.x, z.y); }                             \
  inline C cuConj##f(C z) { return {z.x, -z.y}; }                                         \
  inline C cuCadd##f(C a, C b) { return {a.x + b.x, a.y + b.y}; }                         \
  inline C cuCsub##f(C a, C b) { return {a.x - b.x, a.y - b.y}; }                         \
  inline C cuCmul##f(C a, C b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  inline C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }             \
  inline C cuCdiv##f(C a, C b) {                                                          \
    const Real size = cuCabs##f(b);                                                       \
    return cuCmul##f({a.x / size, a.y / size}, {b.x / size, -b.y / size});                \
  }

KERNDOCK_COMPLEX(cuFloatComplex, float, f)
KERNDOCK_COMPLEX(cuDoubleComplex, double, )

#undef KERNDOCK_COMPLEX

inline cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
