#include "warp.cuh"

__constant__ float gain[1] = {1};

template <class T, int Block>
__global__ void row_sums(const T* x, T* sums, int* lengths, int cols, int pitch, int tiles) {
  static_assert(Block <= TILE);
  extern __shared__ double room[];
  T* parts = reinterpret_cast<T*>(room);
  parts[threadIdx.x] = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    const int col = tile * Block + threadIdx.x;
    if (col < cols) parts[threadIdx.x] += x[blockIdx.x * pitch + col];
  }
  __syncthreads();
  const T sum = warp_sum(parts[Block - 1 - threadIdx.x]);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[blockIdx.x], gain[0] * sum);
  if (threadIdx.x == 0 && lengths != nullptr) lengths[blockIdx.x] = cols;
}

__global__ void twice(const float* x, float* out, size_t n) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * x[i];
}
