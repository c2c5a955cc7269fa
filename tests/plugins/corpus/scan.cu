// Prefix sums.

typedef unsigned int uint;

// Inclusive, in one block of n threads. The two halves of `buf` take turns as the source.
__global__ void scan_hillis_steele(const float* in, float* out, int n) {
  extern __shared__ float buf[];
  float* from = buf;
  float* to = buf + n;
  int t = threadIdx.x;

  from[t] = in[t];
  __syncthreads();
  for (int reach = 1; reach < n; reach *= 2) {
    to[t] = t >= reach ? from[t] + from[t - reach] : from[t];
    __syncthreads();
    float* was = from;
    from = to;
    to = was;
  }
  out[t] = from[t];
}

#define SCAN_THREADS 128
#define SCAN_ITEMS (2 * SCAN_THREADS)
#define LOG_BANKS 5
#define PADDED(i) ((i) + ((i) >> LOG_BANKS))

__shared__ uint tree[PADDED(SCAN_ITEMS)];

static __device__ void sweep_up() {
  for (int span = 1; span < SCAN_ITEMS; span <<= 1) {
    __syncthreads();
    int right = (threadIdx.x + 1) * 2 * span - 1;
    if (right < SCAN_ITEMS) tree[PADDED(right)] += tree[PADDED(right - span)];
  }
  __syncthreads();
}

static __device__ void sweep_down() {
  for (int span = SCAN_THREADS; span > 0; span >>= 1) {
    __syncthreads();
    int right = (threadIdx.x + 1) * 2 * span - 1;
    if (right < SCAN_ITEMS) {
      uint left = tree[PADDED(right - span)];
      tree[PADDED(right - span)] = tree[PADDED(right)];
      tree[PADDED(right)] += left;
    }
  }
  __syncthreads();
}

// Exclusive within each block's SCAN_ITEMS elements. Scanning `totals` gives add_offsets its input.
__global__ void scan_blelloch(const uint* in, uint* out, uint* totals, uint n) {
  const uint base = blockIdx.x * SCAN_ITEMS;
  for (uint k = threadIdx.x; k < SCAN_ITEMS; k += SCAN_THREADS) {
    tree[PADDED(k)] = base + k < n ? in[base + k] : 0;
  }
  sweep_up();
  if (threadIdx.x == 0) {
    totals[blockIdx.x] = tree[PADDED(SCAN_ITEMS - 1)];
    tree[PADDED(SCAN_ITEMS - 1)] = 0;
  }
  sweep_down();
  for (uint k = threadIdx.x; k < SCAN_ITEMS; k += SCAN_THREADS) {
    if (base + k < n) out[base + k] = tree[PADDED(k)];
  }
}

__global__ void add_offsets(uint* data, const uint* offsets, uint n) {
  __shared__ uint offset;
  if (threadIdx.x == 0) offset = offsets[blockIdx.x];
  __syncthreads();
  uint i = blockIdx.x * SCAN_ITEMS + threadIdx.x;
  if (i < n) data[i] += offset;
}

namespace {

__device__ __forceinline__ int warp_scan(int v, int lane) {
#pragma unroll
  for (int d = 1; d < 32; d <<= 1) {
    int below = __shfl_up_sync(0xFFFFFFFF, v, d, 32);
    if (lane >= d) v += below;
  }
  return v;
}

// Inclusive, of any length: one block walks along the array and carries the total.
template <int WARPS>
__global__ void scan_shuffle(const int* __restrict__ in, int* __restrict__ out, long n) {
  __shared__ int warp_totals[WARPS];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;

  int carry = 0;
  for (long base = 0; base < n; base += WARPS * 32) {
    const long i = base + threadIdx.x;
    int v = warp_scan(i < n ? in[i] : 0, lane);
    if (lane == 31) warp_totals[warp] = v;
    __syncthreads();
    if (warp == 0) {
      int total = warp_scan(lane < WARPS ? warp_totals[lane] : 0, lane);
      if (lane < WARPS) warp_totals[lane] = total;
    }
    __syncthreads();
    if (warp > 0) v += warp_totals[warp - 1];
    if (i < n) out[i] = carry + v;
    carry += warp_totals[WARPS - 1];
    __syncthreads();
  }
}

}  // namespace

void inclusive_sum(const int* in, int* out, long n, cudaStream_t stream) {
  scan_shuffle<4><<<1, 128, 0, stream>>>(in, out, n);
}
