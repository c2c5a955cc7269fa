#pragma once

// Sums down the columns of a matrix. The order is fixed by the geometry and never by timing, so a
// sum is the same in every run.

#include <cstddef>
#include <cstring>

#include "code_size.cuh"
#include "share.cuh"

/// A block has `tile_threads` and takes `tile_cols`. Each y of the grid takes a slice of the rows.
constexpr unsigned tile_cols = 64;
constexpr unsigned tile_threads = 512;

/// One element, or an aligned pack of them.
template <int Lanes, class T>
__device__ auto read_lanes(const T* first) {
  if constexpr (Lanes == 1) {
    return [value = widen(*first)](int) { return value; };
  } else {
    const uint4 loaded = *reinterpret_cast<const uint4*>(first);
    Registers<T, Lanes> values;
    memcpy(values.words, &loaded, sizeof loaded);
    return values;
  }
}

__device__ inline void add_to(float2& sum, float2 pair) {
  sum.x += pair.x;
  sum.y += pair.y;
}

/// Calls `store(col, sum)` for each of the block's columns. `terms(row, col)` gives the pairs to
/// add for `Lanes` columns from `col` on, as a function of the lane. `Lanes` divides `cols`.
template <int Lanes, class Terms, class Store>
__device__ void sum_columns(std::size_t rows, std::size_t cols, const Terms& terms,
                            const Store& store) {
  constexpr unsigned across = tile_cols / Lanes;
  constexpr unsigned down = tile_threads / across;
  const unsigned x = threadIdx.x % across * Lanes;
  const unsigned y = threadIdx.x / across;
  const std::size_t first_col = std::size_t{blockIdx.x} * tile_cols;
  const std::size_t height = (rows + gridDim.y - 1) / gridDim.y;
  const std::size_t first_row = blockIdx.y * height;

  float2 own[Lanes] = {};
  if (first_col + x < cols) {
    for_each_index(first_row + y, min(first_row + height, rows), down, [&](std::size_t row) {
      const auto term = terms(row, first_col + x);
      UNROLLED_ON_GPU
      for (int lane = 0; lane < Lanes; ++lane) add_to(own[lane], term(lane));
    });
  }
  __shared__ float2 sums[down][tile_cols];
  UNROLLED_ON_GPU
  for (int lane = 0; lane < Lanes; ++lane) sums[y][x + lane] = own[lane];
  __syncthreads();

  if (threadIdx.x >= tile_cols || first_col + threadIdx.x >= cols) return;
  float2 sum = {};
#pragma unroll 8
  for (unsigned i = 0; i < down; ++i) add_to(sum, sums[i][threadIdx.x]);
  store(first_col + threadIdx.x, sum);
}
