#pragma once

// CUDA's integer intrinsics, its reinterpreting casts, and its loads and stores with cache hints.

#include <cstdint>

namespace kerndock_cpu {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

template <class To, class From>
To reinterpret(From value) {
  return __builtin_bit_cast(To, value);
}

constexpr std::uint64_t joined(unsigned low, unsigned high) {
  return std::uint64_t{high} << 32 | low;
}

/// The sum of the products of four bytes.
template <class Byte>
int dot_bytes(unsigned a, unsigned b) {
  int sum = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<Byte>(a >> shift) * static_cast<Byte>(b >> shift);
  }
  return sum;
}

}  // namespace kerndock_cpu

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return static_cast<unsigned>(__brevll(x) >> 32); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int byte = 0; byte < 4; ++byte) {
    const unsigned chosen = selector >> 4 * byte & 7;
    result |= static_cast<unsigned>(kerndock_cpu::joined(low, high) >> 8 * chosen & 0xff)
              << 8 * byte;
  }
  return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(kerndock_cpu::joined(low, high) << (shift < 32 ? shift : 32) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(kerndock_cpu::joined(low, high) >> (shift < 32 ? shift : 32));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mul24(int a, int b) {
  const auto low_bits = [](unsigned x) {
    return static_cast<unsigned>(static_cast<int>(x << 8) >> 8);
  };
  return static_cast<int>(low_bits(a) * low_bits(b));
}
inline int __mulhi(int a, int b) { return static_cast<int>(std::int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned>(std::uint64_t{a} * b >> 32);
}
inline long long __mul64hi(long long a, long long b) {
  return static_cast<long long>(kerndock_cpu::Int128{a} * b >> 64);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(kerndock_cpu::Uint128{a} * b >> 64);
}

inline int __hadd(int a, int b) { return static_cast<int>((std::int64_t{a} + b) >> 1); }
inline int __rhadd(int a, int b) { return static_cast<int>((std::int64_t{a} + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) {
  return static_cast<unsigned>((std::uint64_t{a} + b) >> 1);
}
inline unsigned __urhadd(unsigned a, unsigned b) {
  return static_cast<unsigned>((std::uint64_t{a} + b + 1) >> 1);
}
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) {
  return (a > b ? a - b : b - a) + sum;
}
inline unsigned __sad(int a, int b, unsigned sum) {
  return __usad(a ^ 0x80000000, b ^ 0x80000000, sum);
}
inline int __dp4a(int a, int b, int sum) {
  return static_cast<int>(static_cast<unsigned>(sum) + kerndock_cpu::dot_bytes<signed char>(a, b));
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  return sum + kerndock_cpu::dot_bytes<unsigned char>(a, b);
}

inline int __float_as_int(float x) { return kerndock_cpu::reinterpret<int>(x); }
inline unsigned __float_as_uint(float x) { return kerndock_cpu::reinterpret<unsigned>(x); }
inline float __int_as_float(int x) { return kerndock_cpu::reinterpret<float>(x); }
inline float __uint_as_float(unsigned x) { return kerndock_cpu::reinterpret<float>(x); }
inline long long __double_as_longlong(double x) { return kerndock_cpu::reinterpret<long long>(x); }
inline double __longlong_as_double(long long x) { return kerndock_cpu::reinterpret<double>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return kerndock_cpu::reinterpret<double>(kerndock_cpu::joined(low, high));
}

#define KERNDOCK_LOAD(name)  \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }
#define KERNDOCK_STORE(name)                  \
  template <class T, class Value>             \
  void name(T* address, const Value& value) { \
    *address = value;                         \
  }

KERNDOCK_LOAD(__ldg)
KERNDOCK_LOAD(__ldca)
KERNDOCK_LOAD(__ldcg)
KERNDOCK_LOAD(__ldcs)
KERNDOCK_LOAD(__ldlu)
KERNDOCK_STORE(__stwb)
KERNDOCK_STORE(__stcg)
KERNDOCK_STORE(__stcs)
KERNDOCK_STORE(__stwt)

#undef KERNDOCK_LOAD
#undef KERNDOCK_STORE

/// It reads memory afresh each time.
template <class T>
T __ldcv(const T* address) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return *address;
}
