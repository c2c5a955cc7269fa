#pragma once

// Folds along the rows of a matrix, and down its columns. The order is fixed by the geometry and
// never by timing, so a sum is the same in every run.

#include <cmath>
#include <cstddef>

/// A block has a row for each y. The threads of a row past the last may just return.
__device__ inline std::size_t own_row() {
  return std::size_t{blockIdx.x} * blockDim.y + threadIdx.y;
}

/// Folds each `width` lanes, which is a power of two or the whole warp. All get the result.
template <class Combine>
__device__ float fold_lanes(float value, unsigned width, Combine combine) {
#pragma unroll
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    if (distance < width) value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
  }
  return value;
}

/// Folds `term` over a row, for all of its threads. Those are an aligned part of one warp, or a
/// whole block of whole warps. Each instantiation has its own shared memory, which spares a second
/// barrier, so a kernel may call each only once.
template <class Share, class Term, class Combine>
__device__ float fold_row(const Share& share, const Term& term, float neutral, Combine combine) {
  float value = neutral;
  share.for_each([&](auto i) { value = combine(value, term(i)); });
  value = fold_lanes(value, blockDim.x, combine);
  if (blockDim.x <= 32) return value;

  __shared__ float of_warp[32];
  const unsigned lane = threadIdx.x % 32;
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return fold_lanes(lane < blockDim.x / 32 ? of_warp[lane] : neutral, 32, combine);
}

template <class Share, class Term>
__device__ float row_sum(const Share& share, const Term& term) {
  return fold_row(share, term, 0, [](float a, float b) { return a + b; });
}

/// It is 0 for an empty row.
template <class Share, class Term>
__device__ float row_mean(const Share& share, const Term& term) {
  return row_sum(share, term) / fmaxf(static_cast<float>(share.count), 1);
}

/// It passes over NaNs.
template <class Share, class Term>
__device__ float row_max(const Share& share, const Term& term) {
  return fold_row(share, term, -INFINITY, [](float a, float b) { return fmaxf(a, b); });
}

constexpr unsigned tile_cols = 64;
constexpr unsigned tile_rows = 8;

/// Sums the pairs `term(row, col)` down each column, in blocks of `tile_cols` by `tile_rows`. Each
/// y of the grid takes a slice of the rows, and calls `store(col, sum)` once for each column.
template <class Term, class Store>
__device__ void sum_columns(std::size_t rows, std::size_t cols, const Term& term,
                            const Store& store) {
  const std::size_t col = std::size_t{blockIdx.x} * tile_cols + threadIdx.x;
  float2 sum = make_float2(0, 0);
  const auto add = [&](float2 pair) { sum = make_float2(sum.x + pair.x, sum.y + pair.y); };
  if (col < cols) {
    const std::size_t step = gridDim.y * tile_rows;
#pragma unroll 4
    for (std::size_t row = blockIdx.y * tile_rows + threadIdx.y; row < rows; row += step) {
      add(term(row, col));
    }
  }

  __shared__ float2 sums[tile_rows][tile_cols];
  sums[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || col >= cols) return;
  for (unsigned y = 1; y < tile_rows; ++y) add(sums[y][threadIdx.x]);
  store(col, sum);
}
