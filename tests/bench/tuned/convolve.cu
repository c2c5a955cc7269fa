// A convolution with a large space of configurations. Each thread makes EACH_Y rows that follow
// each other, in EACH_X columns that are a block apart.

constexpr int side = 9;
constexpr int tile_cols = BLOCK_X * EACH_X;
constexpr int tile_rows = BLOCK_Y * EACH_Y;

__constant__ float weights[side][side];

__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    convolve(const float* __restrict__ image, float* __restrict__ out, int rows, int cols) {
  const int top = blockIdx.y * tile_rows;
  const int left = blockIdx.x * tile_cols;
  // What lies beyond the image feeds only results that aren't kept.
  const auto fetch = [&](int row, int col) {
    return image[min(top + row, rows + side - 2) * (cols + side - 1) +
                 min(left + col, cols + side - 2)];
  };
#if STAGED
  __shared__ float tile[tile_rows + side - 1][tile_cols + side - 1];
  for (int row = threadIdx.y; row < tile_rows + side - 1; row += BLOCK_Y) {
    for (int col = threadIdx.x; col < tile_cols + side - 1; col += BLOCK_X) {
      tile[row][col] = fetch(row, col);
    }
  }
  __syncthreads();
  const auto pixel = [&](int row, int col) { return tile[row][col]; };
#else
  const auto pixel = fetch;
#endif

  const int first = threadIdx.y * EACH_Y;
#pragma unroll 1
  for (int col = threadIdx.x; col < tile_cols && left + col < cols; col += BLOCK_X) {
    float sums[EACH_Y]{};
#pragma unroll
    for (int row = 0; row < EACH_Y + side - 1; ++row) {
#pragma unroll
      for (int across = 0; across < side; ++across) {
        const float value = pixel(first + row, col + across);
#pragma unroll
        for (int i = 0; i < EACH_Y; ++i) {
          if (row >= i && row - i < side) sums[i] += value * weights[row - i][across];
        }
      }
    }
#pragma unroll
    for (int i = 0; i < EACH_Y; ++i) {
      if (top + first + i < rows) out[(top + first + i) * cols + left + col] = sums[i];
    }
  }
}
