// c = a times b, in plain f32.
//
// Each block makes one tile of c, and each thread keeps a few rows and columns of that in
// registers. The block walks along k a slab at a time: a few columns of a, and as many rows of b.
// Nothing is used straight after it is read. While one slab is multiplied, the next is on its way
// from global memory; and while one step of a slab is, the next is on its way from shared memory.
//
// Every sum is made in the order of k, so the tiling doesn't change a result.

#include <cstddef>
#include <cstdint>

#include "pack.cuh"

namespace {

using Quad = Pack<float>;

struct Place {
  unsigned row;
  unsigned col;
};

struct Size {
  unsigned rows;
  unsigned cols;
};

__device__ unsigned at_most(unsigned limit, std::size_t count) {
  return count < limit ? static_cast<unsigned>(count) : limit;
}

/// How a tile is divided. Its warps each take a rectangle, over which their lanes, 4 down by 8
/// across, lay patches of 4 by 4 sums until it is full.
template <int Rows, int Cols, int Depth, int ThreadRows, int ThreadCols>
struct Tiling {
  static constexpr int rows = Rows;
  static constexpr int cols = Cols;
  static constexpr int depth = Depth;
  static constexpr int thread_rows = ThreadRows;
  static constexpr int thread_cols = ThreadCols;
  static constexpr int threads = Rows / ThreadRows * (Cols / ThreadCols);

  static_assert(ThreadRows % 4 == 0 && ThreadCols % 4 == 0 && Depth % 4 == 0, "whole quads");
  static_assert(Rows % (4 * ThreadRows) == 0 && Cols % (8 * ThreadCols) == 0, "whole warps");
  static_assert(threads <= 1024, "the limit on a block");
  static_assert(2 * Depth * (Rows + 4 + Cols) * 4 <= 48 * 1024, "the limit on shared memory");

  /// Where this thread's patch `i` down and `j` across is in the tile, counted in patches.
  __device__ static Place patch(int i, int j) {
    constexpr int warps_across = Cols / (8 * ThreadCols);
    const unsigned warp = threadIdx.x / 32;
    const unsigned lane = threadIdx.x % 32;
    // Shared memory serves quads twice as fast if lanes ask for them in pairs. Here lanes that are
    // one apart want the same of b, and lanes that are two apart the same of a.
    return {warp / warps_across * ThreadRows + 4 * i + lane / 16 * 2 + lane % 2,
            warp % warps_across * 2 * ThreadCols + 8 * j + lane / 2 % 8};
  }
};

/// This thread's share of a window of `Rows` by `Cols` that slides over a matrix, held in registers
/// on its way to shared memory.
template <int Rows, int Cols, int Threads>
class Share {
 public:
  static constexpr int quads_in_row = Cols / 4;
  static constexpr int rows_apart = Threads / quads_in_row;
  static constexpr int count = Rows / rows_apart;
  static_assert(Threads % quads_in_row == 0 && Rows % rows_apart == 0, "equal shares");

  Quad quads[count];

  __device__ static Place place_of(int i) {
    return {threadIdx.x / quads_in_row + i * rows_apart, threadIdx.x % quads_in_row * 4};
  }

  __device__ Share(const float* corner, std::size_t pitch)
      : first_(corner + place_of(0).row * pitch + place_of(0).col),
        pitch_(pitch),
        aligned_(reinterpret_cast<std::uintptr_t>(corner) % sizeof(Quad) == 0 && pitch % 4 == 0) {}

  /// Only so much of the window is `inside` the matrix. The rest reads as zero.
  __device__ void fetch(Size inside) {
    if (aligned_ && inside.rows == Rows && inside.cols == Cols) {
#pragma unroll
      for (int i = 0; i < count; ++i) quads[i] = *reinterpret_cast<const Quad*>(address_of(i));
      return;
    }
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const auto [row, col] = place_of(i);
      const float* from = address_of(i);
      for (int j = 0; j < 4; ++j) {
        quads[i].lanes[j] = row < inside.rows && col + j < inside.cols ? from[j] : 0;
      }
    }
  }

  __device__ void slide_right() { first_ += Cols; }
  __device__ void slide_down() { first_ += Rows * pitch_; }

 private:
  __device__ const float* address_of(int i) const { return first_ + i * rows_apart * pitch_; }

  const float* first_;
  std::size_t pitch_;
  bool aligned_;
};

/// What a thread multiplies at one step along k: some of a column of a, and some of a row of b.
template <class Tile>
struct Factors {
  Quad a[Tile::thread_rows / 4];
  Quad b[Tile::thread_cols / 4];
};

template <class Tile>
struct Slab {
  using ShareOfA = Share<Tile::rows, Tile::depth, Tile::threads>;
  using ShareOfB = Share<Tile::depth, Tile::cols, Tile::threads>;

  // `a` is held transposed, so that four of its rows are one read. Its spare quad spreads the
  // writes over the memory's banks.
  alignas(Quad) float a[Tile::depth][Tile::rows + 4];
  Quad b[Tile::depth][Tile::cols / 4];

  __device__ void fill(const ShareOfA& of_a, const ShareOfB& of_b) {
#pragma unroll
    for (int i = 0; i < ShareOfA::count; ++i) {
      const auto [row, col] = ShareOfA::place_of(i);
      for (int j = 0; j < 4; ++j) a[col + j][row] = of_a.quads[i].lanes[j];
    }
#pragma unroll
    for (int i = 0; i < ShareOfB::count; ++i) {
      const auto [row, col] = ShareOfB::place_of(i);
      b[row][col / 4] = of_b.quads[i];
    }
  }

  __device__ Factors<Tile> factors_at(int step) const {
    Factors<Tile> factors;
    const auto* column = reinterpret_cast<const Quad*>(a[step]);
    for (int i = 0; i < Tile::thread_rows / 4; ++i) factors.a[i] = column[Tile::patch(i, 0).row];
    for (int j = 0; j < Tile::thread_cols / 4; ++j) factors.b[j] = b[step][Tile::patch(0, j).col];
    return factors;
  }
};

/// This thread's part of the tile.
template <class Tile>
struct Sums {
  static constexpr int quads_in_row = Tile::thread_cols / 4;
  Quad rows[Tile::thread_rows][quads_in_row];

  /// Goes column by column. Row by row is a few per cent slower on an H100.
  __device__ void add_product(const Factors<Tile>& factors) {
#pragma unroll
    for (int j = 0; j < quads_in_row; ++j) {
      for (int lane = 0; lane < 4; ++lane) {
        for (int i = 0; i < Tile::thread_rows; ++i) {
          rows[i][j].lanes[lane] += factors.a[i / 4].lanes[i % 4] * factors.b[j].lanes[lane];
        }
      }
    }
  }

  /// Only so much of the tile is `inside` the matrix. The rest is dropped.
  __device__ void store(float* corner, std::size_t pitch, Size inside) const {
#pragma unroll
    for (int i = 0; i < Tile::thread_rows; ++i) {
      const unsigned row = 4 * Tile::patch(i / 4, 0).row + i % 4;
      if (row >= inside.rows) continue;
#pragma unroll
      for (int j = 0; j < quads_in_row; ++j) {
        store_pack(corner + row * pitch, 4 * Tile::patch(0, j).col, inside.cols, rows[i][j]);
      }
    }
  }
};

}  // namespace

/// A block makes `Rows` by `Cols` of c from slabs that are `Depth` deep, and a thread `ThreadRows`
/// by `ThreadCols` of that. A multiprocessor must have registers for `Blocks` blocks at once.
template <int Rows, int Cols, int Depth, int ThreadRows, int ThreadCols, int Blocks>
__global__ void __launch_bounds__(Rows / ThreadRows * (Cols / ThreadCols), Blocks)
    matmul(const float* __restrict__ a, const float* __restrict__ b, float* c, std::size_t m,
           std::size_t n, std::size_t k) {
  using Tile = Tiling<Rows, Cols, Depth, ThreadRows, ThreadCols>;

  // Tiles are numbered along one axis, since the grid's others end at 65,535.
  const auto tiles_across = static_cast<unsigned>((n + Cols - 1) / Cols);
  const std::size_t top = std::size_t{blockIdx.x / tiles_across} * Rows;
  const std::size_t left = std::size_t{blockIdx.x % tiles_across} * Cols;
  const Size inside{at_most(Rows, m - top), at_most(Cols, n - left)};

  typename Slab<Tile>::ShareOfA of_a(a + top * k, k);
  typename Slab<Tile>::ShareOfB of_b(b + left, n);
  std::size_t unfetched = k;
  const auto fetch_slab = [&] {
    const unsigned depth = at_most(Depth, unfetched);
    of_a.fetch({inside.rows, depth});
    of_b.fetch({depth, inside.cols});
    of_a.slide_right();
    of_b.slide_down();
    unfetched -= depth;
  };

  // With two slabs in turn, one barrier both publishes this one and frees the other.
  __shared__ Slab<Tile> slabs[2];
  int turn = 0;
  const auto publish_slab = [&] {
    turn ^= 1;
    slabs[turn].fill(of_a, of_b);
    __syncthreads();
  };

  Factors<Tile> factors;
  Sums<Tile> sums{};
  const auto multiply_and_read = [&](int next_step) {
    const Factors<Tile> next = slabs[turn].factors_at(next_step);
    sums.add_product(factors);
    factors = next;
  };

  fetch_slab();
  publish_slab();
  factors = slabs[turn].factors_at(0);
  for (bool more = k > 0; more;) {
    more = unfetched > 0;
    fetch_slab();  // After the last slab this gives zeros, which aren't used.
#pragma unroll
    for (int step = 1; step < Depth; ++step) multiply_and_read(step);
    // The next slab comes in a step early, so that there is work to do during its first read.
    publish_slab();
    multiply_and_read(0);
  }
  sums.store(c + top * n + left, n, inside);
}
