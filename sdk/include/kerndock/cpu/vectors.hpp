#pragma once

// CUDA's vector types, with its sizes and alignments.

#define KERNDOCK_VECTORS(name, T)                                       \
  struct name##1 {                                                      \
    T x;                                                                \
  };                                                                    \
  struct alignas(2 * sizeof(T)) name##2 {                               \
    T x, y;                                                             \
  };                                                                    \
  struct name##3 {                                                      \
    T x, y, z;                                                          \
  };                                                                    \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {          \
    T x, y, z, w;                                                       \
  };                                                                    \
  constexpr name##1 make_##name##1(T x) { return {x}; }                 \
  constexpr name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

KERNDOCK_VECTORS(char, signed char)
KERNDOCK_VECTORS(uchar, unsigned char)
KERNDOCK_VECTORS(short, short)
KERNDOCK_VECTORS(ushort, unsigned short)
KERNDOCK_VECTORS(int, int)
KERNDOCK_VECTORS(uint, unsigned int)
KERNDOCK_VECTORS(long, long)
KERNDOCK_VECTORS(ulong, unsigned long)
KERNDOCK_VECTORS(longlong, long long)
KERNDOCK_VECTORS(ulonglong, unsigned long long)
KERNDOCK_VECTORS(float, float)
KERNDOCK_VECTORS(double, double)

#undef KERNDOCK_VECTORS

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
  constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
