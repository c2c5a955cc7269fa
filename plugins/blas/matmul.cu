// c = a times b, in plain f32.
//
// Each block makes one tile of c. It walks along k a slab at a time: a few columns of a, and as
// many rows of b. While one slab is multiplied from shared memory, the next is on its way from
// global memory. Each thread keeps 8 by 8 sums in registers: a patch of 4 by 4 in each quarter of
// the tile.

#include <cstddef>

#include "pack.cuh"

namespace {

using Quad = Pack<float>;

// The manifest's grid and block follow from this and from a tile's `Rows`.
constexpr int tile_cols = 128;
constexpr int slab_depth = 16;

template <int Rows>
constexpr int threads_for = Rows* tile_cols / (8 * 8);

struct Place {
  unsigned row;
  unsigned col;
};

/// A matrix from some element on, to its last row and column.
template <class Float>
struct Corner {
  Float* data;
  std::size_t pitch;
  std::size_t rows;
  std::size_t cols;

  /// Whatever lies outside the matrix reads as zero, and is not written.
  __device__ Quad load(Place at) const {
    return load_pack(data + at.row * pitch, at.col, at.row < rows ? cols : 0);
  }
  __device__ void store(Place at, const Quad& quad) const {
    if (at.row < rows) store_pack(data + at.row * pitch, at.col, cols, quad);
  }
};

/// This thread's share of `Rows` by `Cols` of a matrix, on its way to shared memory.
template <int Rows, int Cols, int Threads>
struct Share {
  static constexpr int quads_in_row = Cols / 4;
  static constexpr int count = Rows * quads_in_row / Threads;
  Quad quads[count];

  __device__ static Place place_of(int i) {
    return {threadIdx.x / quads_in_row + i * (Threads / quads_in_row),
            threadIdx.x % quads_in_row * 4};
  }

  __device__ void fetch(const Corner<const float>& corner) {
    for (int i = 0; i < count; ++i) quads[i] = corner.load(place_of(i));
  }
};

template <int Rows>
struct Slab {
  using ShareOfA = Share<Rows, slab_depth, threads_for<Rows>>;
  using ShareOfB = Share<slab_depth, tile_cols, threads_for<Rows>>;

  // `a` is held transposed, so that four of its rows are one read. Its spare quad spreads the
  // writes over the memory's banks.
  Quad a[slab_depth][Rows / 4 + 1];
  Quad b[slab_depth][tile_cols / 4];

  __device__ void fill(const ShareOfA& of_a, const ShareOfB& of_b) {
    for (int i = 0; i < ShareOfA::count; ++i) {
      const auto [row, col] = ShareOfA::place_of(i);
      for (int j = 0; j < 4; ++j) a[col + j][row / 4].lanes[row % 4] = of_a.quads[i].lanes[j];
    }
    for (int i = 0; i < ShareOfB::count; ++i) {
      const auto [row, col] = ShareOfB::place_of(i);
      b[row][col / 4] = of_b.quads[i];
    }
  }
};

/// Where this thread's patch is in a quarter of the tile, counted in patches. A warp covers 4 by 8
/// of them, which takes fewer reads of shared memory than a long row would.
__device__ Place own_patch() {
  constexpr int warps_across = tile_cols / 2 / 4 / 8;
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  return {warp / warps_across * 4 + lane / 8, warp % warps_across * 8 + lane % 8};
}

/// This thread's part of the tile.
template <int Rows>
struct Sums {
  Quad rows[8][2];

  __device__ void add_product(const Slab<Rows>& slab) {
    const auto [row, col] = own_patch();
#pragma unroll
    for (int step = 0; step < slab_depth; ++step) {
      const Quad a[2] = {slab.a[step][row], slab.a[step][row + Rows / 2 / 4]};
      const Quad b[2] = {slab.b[step][col], slab.b[step][col + tile_cols / 2 / 4]};
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const float factor = a[i / 4].lanes[i % 4];
        for (int j = 0; j < 4; ++j) {
          rows[i][0].lanes[j] += factor * b[0].lanes[j];
          rows[i][1].lanes[j] += factor * b[1].lanes[j];
        }
      }
    }
  }

  __device__ void store(const Corner<float>& c) const {
    const Place patch = own_patch();
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const unsigned row = i / 4 * (Rows / 2) + 4 * patch.row + i % 4;
      c.store({row, 4 * patch.col}, rows[i][0]);
      c.store({row, 4 * patch.col + tile_cols / 2}, rows[i][1]);
    }
  }
};

}  // namespace

/// A tile has `Rows` rows, and a multiprocessor must have registers for `Blocks` of them at once.
template <int Rows, int Blocks>
__global__ void __launch_bounds__(threads_for<Rows>, Blocks)
    matmul(const float* a, const float* b, float* c, std::size_t m, std::size_t n, std::size_t k) {
  // Tiles are numbered along one axis, since the grid's others end at 65,535.
  const auto tiles_across = static_cast<unsigned>((n + tile_cols - 1) / tile_cols);
  const std::size_t top = std::size_t{blockIdx.x / tiles_across} * Rows;
  const std::size_t left = std::size_t{blockIdx.x % tiles_across} * tile_cols;

  typename Slab<Rows>::ShareOfA of_a;
  typename Slab<Rows>::ShareOfB of_b;
  const auto fetch = [&](std::size_t start) {
    of_a.fetch({a + top * k + start, k, m - top, k - start});
    of_b.fetch({b + start * n + left, n, k - start, n - left});
  };

  // With two slabs in turn, one barrier both publishes this one and frees the other.
  __shared__ Slab<Rows> slabs[2];
  Sums<Rows> sums{};
  fetch(0);
  for (std::size_t start = 0; start < k; start += slab_depth) {
    Slab<Rows>& slab = slabs[start / slab_depth % 2];
    slab.fill(of_a, of_b);
    __syncthreads();
    if (start + slab_depth < k) fetch(start + slab_depth);
    sums.add_product(slab);
  }
  sums.store({c + top * n + left, n, m - top, n - left});
}
