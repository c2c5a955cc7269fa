#pragma once

// Folds one value from each thread into one for the whole grid, in a single launch. The order is
// fixed by the geometry and never by timing, so a floating-point sum is the same in every run.

#include <cstddef>

__device__ inline std::size_t thread_in_grid() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::size_t threads_in_grid() { return std::size_t{gridDim.x} * blockDim.x; }

struct Add {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
  /// Wraps around, where signed overflow would be undefined.
  __device__ int operator()(int a, int b) const {
    return static_cast<int>(static_cast<unsigned>(a) + static_cast<unsigned>(b));
  }
};

/// The result is in lane 0.
template <class T, class Combine>
__device__ T fold_warp(T value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = combine(value, __shfl_down_sync(0xffffffff, value, distance));
  }
  return value;
}

/// The result is in thread 0. The block is made of whole warps, and must meet between two calls.
template <class T, class Combine>
__device__ T fold_block(T value, Combine combine) {
  __shared__ T of_warp[32];
  value = fold_warp(value, combine);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) value = combine(value, of_warp[warp]);
  }
  return value;
}

/// Each block leaves its share in `partials`, and the last to finish folds those into `result`.
/// `finished` starts at zero, and `neutral` is a value that changes no result. A lone block uses
/// neither buffer, which spares a small call the clearing of `finished`.
template <class T, class Combine>
__device__ void fold_grid(T value, Combine combine, T neutral, T* result, T* partials,
                          unsigned* finished) {
  value = fold_block(value, combine);
  if (gridDim.x == 1) {
    if (threadIdx.x == 0) *result = value;
    return;
  }
  bool is_last = false;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = value;
    __threadfence();  // Publishes this share before it is counted.
    is_last = atomicAdd(finished, 1U) == gridDim.x - 1;
    __threadfence();  // Keeps the reads of the others' shares after the count.
  }
  if (!__syncthreads_or(is_last)) return;

  value = neutral;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
    value = combine(value, __ldcg(partials + block));
  }
  value = fold_block(value, combine);
  if (threadIdx.x == 0) *result = value;
}
