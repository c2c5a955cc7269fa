// Warp functions. `out` has a row for each function, and a column for each thread.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

struct Rows {
  unsigned* next;

  __device__ explicit Rows(unsigned* out) : next(out + threadIdx.x) {}
  __device__ void add(unsigned value) {
    *next = value;
    next += blockDim.x;
  }
};

__global__ void shuffles(unsigned* out, int operand, int width) {
  Rows rows(out);
  const unsigned self = threadIdx.x;
  rows.add(__shfl_sync(~0U, self, operand, width));
  rows.add(__shfl_up_sync(~0U, self, operand, width));
  rows.add(__shfl_down_sync(~0U, self, operand, width));
  rows.add(__shfl_xor_sync(~0U, self, operand, width));
  rows.add(__shfl_xor_sync(~0U, 1ULL * self << 33, operand, width) >> 33);
  rows.add(2 * __shfl_xor_sync(~0U, self / 2.0, operand, width));
  rows.add(__half2float(__shfl_xor_sync(~0U, __float2half(self), operand, width)));
}

// The lanes in `mask` work among themselves, while the others do so too, or have returned.
__global__ void masked(unsigned* out, const int* values, unsigned mask, bool others_return) {
  Rows rows(out);
  if ((mask >> threadIdx.x % 32 & 1) == 0) {
    if (others_return) return;
    mask = ~mask;
  }
  if (others_return) mask = ~0U;
  const int value = values[threadIdx.x];
  __syncwarp(mask);
  rows.add(__ballot_sync(mask, value > 0));
  rows.add(__any_sync(mask, value > 3));
  rows.add(__all_sync(mask, value > -4));
  rows.add(__match_any_sync(mask, value));
  int same = 0;
  __match_all_sync(mask, value / 4, &same);
  rows.add(same);
#if __CUDA_ARCH__ >= 800
  rows.add(__reduce_add_sync(mask, value));
  rows.add(__reduce_min_sync(mask, value));
  rows.add(__reduce_max_sync(mask, static_cast<unsigned>(value)));
  rows.add(__reduce_xor_sync(mask, static_cast<unsigned>(value)));
#endif
}

// The last warp is partial, and its lanes read from ones that don't exist.
__global__ void from_absent_lanes(unsigned* out) {
  out[threadIdx.x] = __shfl_down_sync(~0U, threadIdx.x + 1, 4);
}

__device__ unsigned take_ticket(unsigned* counter) {
  const cg::coalesced_group active = cg::coalesced_threads();
  unsigned first = 0;
  if (active.thread_rank() == 0) first = atomicAdd(counter, active.size());
  return active.shfl(first, 0) + active.thread_rank();
}

// The two branches run the same lines, and must not be taken for one group.
__global__ void tickets(unsigned* out, unsigned* counters) {
  if (threadIdx.x % 3 == 0) {
    out[threadIdx.x] = take_ticket(counters);
  } else {
    out[threadIdx.x] = take_ticket(counters + 1);
  }
}

__global__ void tiles(unsigned* out) {
  Rows rows(out);
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const auto tile = cg::tiled_partition<8>(warp);
  const unsigned self = block.thread_rank();
  rows.add(100 * tile.meta_group_size() + 10 * tile.meta_group_rank() + tile.thread_rank());
  rows.add(tile.shfl(self, 5));
  rows.add(tile.shfl_down(make_uint3(0, 0, self), 3).z);
  rows.add(tile.ballot(self % 2));
  rows.add(cg::reduce(tile, self, cg::greater<unsigned>()));
  rows.add(cg::exclusive_scan(tile, self));
  const cg::coalesced_group same = cg::labeled_partition(warp, self % 4);
  rows.add(cg::reduce(same, self, cg::plus<unsigned>()));
  const cg::thread_group any = cg::tiled_partition(block, 4);
  any.sync();
  rows.add(10 * any.size() + any.thread_rank());
}

// A prefix sum within each warp, as it was written before there was __syncwarp.
__global__ void scan_in_step(unsigned* out) {
  __shared__ unsigned memory[64 * 2];
  volatile unsigned* s = memory + threadIdx.x / 32 * 64 + 16;
  const int lane = threadIdx.x % 32;
  s[lane - 16] = 0;
  s[lane] = lane + 1;
  s[lane] += s[lane - 1];
  s[lane] += s[lane - 2];
  s[lane] += s[lane - 4];
  s[lane] = s[lane] + s[lane - 8];
  s[lane] += s[lane - 16];
  out[threadIdx.x] = s[lane];
}

// The same in loops, which the lanes reach at different times, and then a sum that all of them
// read.
__global__ void loops_in_step(unsigned* out) {
  __shared__ volatile unsigned unused[1], s[64];
  auto* alias = s;
  const int lane = threadIdx.x;
  s[lane] = unused[0] = 0;
  s[32 + lane] = 0;
  for (int i = 0; i < lane * 9; ++i) s[32 + lane] = 1;
  if (lane == 0) s[32] = 1;
  for (int step = 1; step < 32; step *= 2) alias[32 + lane] += alias[32 + lane - step];
  out[lane] = s[32 + lane];
  for (int step = 16; step > 0; step >>= 1) {
    if (lane < step) s[32 + lane] += s[32 + lane + step];
  }
  out[32 + lane] = s[32];
}
