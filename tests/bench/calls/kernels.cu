// The benchmarks' kernels. The plugin and the raw driver's cubin are both compiled from this file.

#include <cuda.h>

#include "operands.hpp"
#include "scramble.hpp"

namespace {

__device__ int thread_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

template <class T>
__device__ void scale_add_at(int i, T a, const T* x, const T* y, T* out, int n) {
  if (i < n) out[i] = a * x[i] + y[i];
}

}  // namespace

extern "C" __global__ void scale_add(float a, const float* x, const float* y, float* out, int n) {
  scale_add_at(thread_index(), a, x, y, out, n);
}

extern "C" __global__ void with_state(float a, const float* x, float* y, float* out, int n) {
  const int i = thread_index();
  if (i < n) out[i] = y[i] = a * x[i] - y[i];
}

extern "C" __global__ void scale_add_pairs(float a, const float* x, const float* y, float* out,
                                           int n) {
  scale_add_at(2 * thread_index(), a, x, y, out, n);
  scale_add_at(2 * thread_index() + 1, a, x, y, out, n);
}

extern "C" __global__ void typed_float(float a, const float* x, const float* y, float* out, int n) {
  scale_add_at(thread_index(), a, x, y, out, n);
}

extern "C" __global__ void typed_double(double a, const double* x, const double* y, double* out,
                                        int n) {
  scale_add_at(thread_index(), a, x, y, out, n);
}

extern "C" __global__ void typed_int(int a, const int* x, const int* y, int* out, int n) {
  scale_add_at(thread_index(), a, x, y, out, n);
}

extern "C" __global__ void with_scratch(float a, const float* x, const float* y, float* out,
                                        float* products, int n) {
  const int i = thread_index();
  if (i >= n) return;
  products[i] = a * x[i];
  out[i] = products[i] + y[i];
}

/// It has attention's parameters and geometry, and next to none of its work.
extern "C" __global__ void attention(const float* query, const float* key, const float* value,
                                     const float* bias, float* out, float gain, int tokens,
                                     int heads, int width, int pitch, int groups) {
  extern __shared__ float scores[];
  const unsigned at = blockIdx.x * pitch + blockIdx.y * width + threadIdx.x;
  scores[threadIdx.x] = gain * query[at] * key[at] + (bias != nullptr ? bias[blockIdx.x] : 0);
  __syncthreads();
  out[(blockIdx.x * heads + blockIdx.y) * width + threadIdx.x] =
      scores[width - 1 - threadIdx.x] * value[at] + static_cast<float>(tokens * groups);
}

extern "C" __global__ void advance_state(float* state, float rate, int position) {
  state[threadIdx.x] += rate + static_cast<float>(position);
}

extern "C" __global__ void decay_state(float* state) { state[threadIdx.x] *= 0.875F; }

extern "C" __global__ void scramble(const unsigned* x, unsigned* out, unsigned salt, int rounds,
                                    int n) {
  const int i = thread_index();
  if (i < n) out[i] = scrambled(x[i], salt, rounds);
}

// Only the host's time is measured, so these do as little as shows that their arguments arrive.

extern "C" __global__ void with_struct(const __grid_constant__ Operands p) {
  p.o[thread_index()] = p.scale * p.q[thread_index()];
}

extern "C" __global__ void with_texture(cudaTextureObject_t image, float* out) {
  out[thread_index()] = tex2D<float>(image, threadIdx.x, blockIdx.x);
}

extern "C" __global__ void with_table(cudaTextureObject_t table, float* out) {
  out[thread_index()] = tex1D<float>(table, threadIdx.x);
}

extern "C" __global__ void with_map(const __grid_constant__ CUtensorMap a, float* out) {
  out[thread_index()] = a.opaque[0] != 0;
}

extern "C" __global__ void with_maps(const __grid_constant__ CUtensorMap a,
                                     const __grid_constant__ CUtensorMap b,
                                     const __grid_constant__ CUtensorMap c, float* out) {
  out[thread_index()] = a.opaque[0] != b.opaque[0] && b.opaque[0] != c.opaque[0];
}
