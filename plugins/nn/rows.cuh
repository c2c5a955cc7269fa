#pragma once

// Folds along the rows of a matrix. The order is fixed by the geometry and
// never by timing, so a sum is the same in every run.

#include <cmath>
#include <cstddef>

#include "code_size.cuh"

struct Sum {
  static constexpr float neutral = 0;
  __device__ float operator()(float a, float b) const { return a + b; }
};

/// It passes over NaNs.
struct Greatest {
  static constexpr float neutral = -INFINITY;
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

/// A block has a row for each y. The threads of a row past the last may just return.
__device__ inline std::size_t own_row() {
  return std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
}

/// Folds the whole warp, or else each 8 lanes of it. All get the result.
template <class Fold>
__device__ float fold_lanes(float value, bool whole_warp, Fold fold) {
  const auto swap = [&](int distance) {
    value = fold(value, __shfl_xor_sync(0xffffffff, value, distance));
  };
  swap(1);
  swap(2);
  swap(4);
  if (whole_warp) {
    swap(8);
    swap(16);
  }
  return value;
}

/// Folds one value from each thread of a row, for all of them. They are 8 lanes, a warp, or a whole
/// block of whole warps.
template <class Fold>
INLINED_ON_GPU __device__ float fold_threads(float value, Fold fold, float* of_warp) {
  value = fold_lanes(value, blockDim.x > 8, fold);
  if (blockDim.x <= 32) return value;
  const unsigned lane = threadIdx.x % 32;
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return fold_lanes(lane < blockDim.x / 32 ? of_warp[lane] : Fold::neutral, true, fold);
}

/// Each instantiation has its own shared memory, which spares a second barrier. So a kernel may
/// call each only once.
template <class Share, class Term, class Fold>
__device__ float fold_row(const Share& share, const Term& term, Fold fold) {
  __shared__ float of_warp[32];
  float value = Fold::neutral;
  share.for_each([&](auto i) { value = fold(value, term(i)); });
  return fold_threads(value, fold, of_warp);
}

template <class Share, class Term>
__device__ float row_sum(const Share& share, const Term& term) {
  return fold_row(share, term, Sum());
}

/// It is 0 for an empty row.
template <class Share, class Term>
__device__ float row_mean(const Share& share, const Term& term) {
  return row_sum(share, term) / fmaxf(static_cast<float>(share.count), 1);
}

template <class Share, class Term>
__device__ float row_max(const Share& share, const Term& term) {
  return fold_row(share, term, Greatest());
}
