#pragma once

// Conversions between a tensor's elements and the floats that are worked with, and the exponential.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>

#include "code_size.cuh"

template <class T>
INLINED_ON_GPU __device__ float widen(T element) {
  return static_cast<float>(element);
}
__device__ inline float widen(float element) { return element; }

template <class T>
INLINED_ON_GPU __device__ T narrow(float value) {
  return static_cast<T>(value);
}

template <class Pair>
__device__ unsigned bits_of(Pair pair) {
  unsigned word;
  memcpy(&word, &pair, sizeof word);
  return word;
}

/// The elements in a word of 32 bits. Kept as words, narrow ones need half the registers.
template <class T>
struct Word;

template <>
struct Word<float> {
  __device__ static float get(unsigned word, int) { return __uint_as_float(word); }
  __device__ static unsigned of(const float* values) { return __float_as_uint(values[0]); }
};

template <>
struct Word<__half> {
  __device__ static float get(unsigned word, int place) {
    return widen(__ushort_as_half(place == 0 ? word : word >> 16));
  }
  INLINED_ON_GPU __device__ static unsigned of(const float* values) {
    return bits_of(__floats2half2_rn(values[0], values[1]));
  }
};

template <>
struct Word<__nv_bfloat16> {
  __device__ static float get(unsigned word, int place) {
    return __uint_as_float(place == 0 ? word << 16 : word & 0xffff0000);
  }
  INLINED_ON_GPU __device__ static unsigned of(const float* values) {
    return bits_of(__floats2bfloat162_rn(values[0], values[1]));
  }
};

/// On a GPU, a result too small to be normal is 0. To keep it would take three more instructions.
__device__ inline float quick_exp(float x) {
  float power = x * 1.44269504F;
#ifdef KERNDOCK_CPU
  power = exp2f(power);
#else
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(power));
#endif
  return power;
}
