// Cooperative groups: blocks, tiles of a warp or less, and the threads that took a branch.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <limits.h>

namespace cg = cooperative_groups;

namespace groups {

__global__ void sum_tiles(const int* __restrict__ x, int* __restrict__ total, unsigned n) {
  cg::grid_group grid = cg::this_grid();
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  __shared__ int partial[32];

  int sum = 0;
  for (size_t i = grid.thread_rank(); i < n; i += grid.size()) sum += x[i];
  sum = cg::reduce(warp, sum, cg::plus<int>());
  if (warp.thread_rank() == 0) partial[warp.meta_group_rank()] = sum;
  cg::sync(block);

  if (warp.meta_group_rank() == 0) {
    sum = warp.thread_rank() < warp.meta_group_size() ? partial[warp.thread_rank()] : 0;
    for (int delta = warp.size() / 2; delta > 0; delta /= 2) sum += warp.shfl_down(sum, delta);
    if (block.thread_rank() == 0) atomicAdd(total, sum);
  }
}

// WIDTH lanes to a row, so the tiles of one warp leave at different times.
template <unsigned WIDTH>
__global__ void row_maximum(const int* x, int* maximum, int rows, int cols) {
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<WIDTH>(block);
  const int row = block.group_index().x * tile.meta_group_size() + tile.meta_group_rank();
  if (row >= rows) return;

  int top = INT_MIN;
  for (unsigned c = tile.thread_rank(); c < cols; c += WIDTH) {
    top = max(top, x[(size_t)row * cols + c]);
  }
  top = cg::reduce(tile, top, cg::greater<int>());
  if (tile.thread_rank() == 0) maximum[row] = top;
}

// Running sums along each row, 16 columns at a time.
__global__ void row_cumsum(const int* x, int* y, int rows, int cols) {
  using namespace cooperative_groups;
  const auto tile = tiled_partition<16>(this_thread_block());
  const size_t row = this_grid().thread_rank() / tile.size();
  if (row >= rows) return;

  int carry = 0;
  for (size_t first = 0; first < cols; first += tile.size()) {
    const size_t c = first + tile.thread_rank();
    const int sum = carry + inclusive_scan(tile, c < cols ? x[row * cols + c] : 0);
    if (c < cols) y[row * cols + c] = sum;
    carry = tile.shfl(sum, tile.size() - 1);
  }
}

// Written for any group. Its first thread gets the sum.
__device__ int sum_over(cg::thread_group group, int* workspace, int value) {
  const int rank = group.thread_rank();
  for (int live = group.size() / 2; live > 0; live /= 2) {
    workspace[rank] = value;
    group.sync();
    if (rank < live) value += workspace[rank + live];
    group.sync();
  }
  return value;
}

// The sum of every 16 elements, and of every block's.
__global__ void sum_two_levels(const int* x, int* by_tile, int* by_block, int n) {
  extern __shared__ int workspace[];
  cg::thread_block block = cg::this_thread_block();
  cg::thread_group tile = cg::tiled_partition(block, 16);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int value = i < n ? x[i] : 0;

  const int small = sum_over(tile, workspace + threadIdx.x / 16 * 16, value);
  if (tile.thread_rank() == 0 && i < n) by_tile[i / 16] = small;
  block.sync();
  const int large = sum_over(block, workspace, value);
  if (block.thread_rank() == 0) by_block[blockIdx.x] = large;
}

__device__ int take_slot(int* counter) {
  cg::coalesced_group here = cg::coalesced_threads();
  int first = 0;
  if (here.thread_rank() == 0) first = atomicAdd(counter, here.size());
  return here.shfl(first, 0) + here.thread_rank();
}

// The indices of the odd elements, in no particular order.
__global__ void find_odd(const int* x, int* found, int* count, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && (x[i] & 1)) found[take_slot(count)] = i;
}

}  // namespace groups
