#include <cuda_fp16.h>

#include <cstddef>

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

// This ends in a bare product and the next starts with a bare sum, which must not become one.
__global__ void scale(float a, const float* x, float* out, int n) {
  const int i = INDEX;
  if (i < n) out[i] = a * x[i];
}

__global__ void __launch_bounds__(256) shift(float a, const float* x, float* out, std::size_t n) {
  const std::size_t i = INDEX;
  if (i >= n) return;
  out[i] = x[i] + a;
}

// It has non-coherent loads, a local array and a table in global memory.
__global__ void wave(float a, const float* __restrict__ x, float* __restrict__ out, int n) {
  const int i = INDEX;
  if (i < n) out[i] = sinf(x[i] * a);
}

// It writes only some elements.
__global__ void raise(float a, const float* x, float* out, int n) {
  const int i = INDEX;
  if (i < n && x[i] > a) out[i] = x[i] - 1;
}

__global__ void stride(float a, const float* x, float* out, int n) {
  for (int i = INDEX; i < n; i += blockDim.x * gridDim.x) out[i] = a - x[i];
}

__global__ void quads(float a, const float* x, float* out, int n) {
  const int first = 4 * INDEX;
  const bool is_whole = first + 4 <= n;
  for (int k = 0; k < 4; ++k) {
    if (first + k < n) out[first + k] = fmaf(a, x[is_whole ? first + 3 - k : first + k], 0.25f);
  }
}

// Wherever its run is whole, the root is of a constant.
__global__ void by_count(float a, const float* x, float* out, int n) {
  const int first = 4 * INDEX;
  int count = 7;
  for (int k = 0; k < 4; ++k) count += first + k < n ? 1 : 0;
  const float factor = rsqrtf(static_cast<float>(count));
  for (int k = 0; k < 4; ++k) {
    if (first + k < n) out[first + k] = fmaf(factor, x[first + k], a);
  }
}

__global__ void gain(float a, const float* x, float* out, int n) {
  const int i = INDEX;
  if (i < n) out[i] = fmaf(a, out[i], x[0]);
}

__global__ void narrow(const float* x, signed char* bytes, __half* halves, int n) {
  for (int k = 0; k < 2; ++k) {
    const int i = 2 * INDEX + k;
    if (i >= n) return;
    bytes[i] = k == 0 ? static_cast<signed char>(fmaxf(-100, fminf(100, 50 * x[i]))) : -7;
    halves[i] = __float2half(x[i]);
  }
}

struct Widening {
  double a;
  int n;
};

__global__ void widen(Widening given, const signed char* bytes, const __half* halves, double* out) {
  for (int k = 0; k < 2; ++k) {
    const int i = 2 * INDEX + k;
    if (i < given.n) out[i] = fma(given.a, double(bytes[i]), double(__half2float(halves[i])));
  }
}

__global__ void remember(float a, const float* x, float* last, float* out, int n) {
  const int i = INDEX;
  if (i >= n) return;
  out[i] = fmaf(a, last[i], x[i]);
  last[i] = x[i];
}

__global__ void trap_above(float limit, float* x, int n) {
  const int i = INDEX;
  if (i < n && x[i] > limit) __trap();
}
