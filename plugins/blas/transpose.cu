// out = the transpose of x. Each block turns one square tile round in shared memory, so that both
// its reads and its writes run along rows.

// The manifest takes the sizes of these types.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace {

// The manifest's grid and block repeat these.
constexpr int tile_size = 64;
constexpr int block_cols = 32;
constexpr int block_rows = 16;

template <std::size_t Bytes>
using WordOf =
    std::conditional_t<Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>;

/// Calls `visit(row, col)` for this thread's share of the first `rows` by `cols` of a tile.
template <class Visit>
__device__ void for_each_in_tile(int rows, int cols, Visit visit) {
#pragma unroll
  for (int down = 0; down < tile_size; down += block_rows) {
#pragma unroll
    for (int across = 0; across < tile_size; across += block_cols) {
      const int row = down + threadIdx.y;
      const int col = across + threadIdx.x;
      if (row < rows && col < cols) visit(row, col);
    }
  }
}

__device__ int within_tile(std::size_t remaining) {
  return remaining < tile_size ? static_cast<int>(remaining) : tile_size;
}

}  // namespace

/// Elements are only moved, so one function serves every type of a size.
template <std::size_t Bytes>
__global__ void transpose(const void* x, void* out, std::size_t rows, std::size_t cols) {
  using Word = WordOf<Bytes>;
  // The spare column spreads each of the others over the memory's banks.
  __shared__ Word tile[tile_size][tile_size + 1];

  // Tiles are numbered along one axis, since the grid's others end at 65,535.
  const auto tiles_down = static_cast<unsigned>((rows + tile_size - 1) / tile_size);
  const std::size_t top = std::size_t{blockIdx.x % tiles_down} * tile_size;
  const std::size_t left = std::size_t{blockIdx.x / tiles_down} * tile_size;
  const int height = within_tile(rows - top);
  const int width = within_tile(cols - left);
  const Word* from = static_cast<const Word*>(x) + top * cols + left;
  Word* to = static_cast<Word*>(out) + left * rows + top;

  for_each_in_tile(height, width, [&](int r, int c) { tile[r][c] = from[r * cols + c]; });
  __syncthreads();
  for_each_in_tile(width, height, [&](int r, int c) { to[r * rows + c] = tile[c][r]; });
}
