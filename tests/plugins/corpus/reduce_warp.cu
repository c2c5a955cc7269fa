// Reductions that use shuffles, votes and the warp's own adder.

#include <cfloat>
#include <climits>
#include <cstdint>

#define FULL_MASK 0xffffffffu
#define WARP_SIZE 32

template <typename T>
__inline__ __device__ T warpReduceSum(T v) {
#pragma unroll
  for (int delta = WARP_SIZE / 2; delta > 0; delta >>= 1)
    v += __shfl_down_sync(FULL_MASK, v, delta);
  return v;
}

// Thread 0 gets the sum.
template <typename T>
__inline__ __device__ T blockReduceSum(T v) {
  static __shared__ T perWarp[WARP_SIZE];
  const int lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE;

  v = warpReduceSum(v);
  if (lane == 0) perWarp[warp] = v;
  __syncthreads();
  if (warp == 0) v = warpReduceSum(lane < blockDim.x / WARP_SIZE ? perWarp[lane] : T(0));
  return v;
}

template <typename T>
__global__ void sum_shuffle(const T* __restrict__ x, T* total, size_t n) {
  T v = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    v += x[i];
  }
  v = blockReduceSum(v);
  if (threadIdx.x == 0) atomicAdd(total, v);
}

// Four floats to a load, and then the up to three that are left.
__global__ void __launch_bounds__(128, 4) sum_squares(const float* x, float* total, int n) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  const float4* x4 = reinterpret_cast<const float4*>(x);
  float v = 0.f;
  for (int i = first; i < n / 4; i += blockDim.x * gridDim.x) {
    float4 q = __ldg(&x4[i]);
    v += q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w;
  }
  if (first < n % 4) v += x[n - 1 - first] * x[n - 1 - first];
  v = blockReduceSum(v);
  if (threadIdx.x == 0) atomicAdd(total, v);
}

struct Best {
  float value;
  int index;
};

__device__ __forceinline__ Best better(Best a, Best b) {
  return (b.value > a.value || (b.value == a.value && b.index < a.index)) ? b : a;
}

// A block to a row. Of equal values the first wins, and an empty row gives -1.
__global__ void argmax_rows(const float* __restrict__ x, int* __restrict__ where, int cols) {
  __shared__ Best winners[WARP_SIZE];
  x += (int64_t)blockIdx.x * cols;

  Best best{-INFINITY, INT_MAX};
  for (int64_t c = threadIdx.x; c < cols; c += blockDim.x) best = better(best, {x[c], (int)c});
  for (int m = 16; m; m >>= 1) {
    Best other;
    other.value = __shfl_xor_sync(FULL_MASK, best.value, m);
    other.index = __shfl_xor_sync(FULL_MASK, best.index, m);
    best = better(best, other);
  }
  if (threadIdx.x % WARP_SIZE == 0) winners[threadIdx.x / WARP_SIZE] = best;
  __syncthreads();

  if (threadIdx.x != 0) return;
  for (int w = 1; w < blockDim.x / WARP_SIZE; w++) best = better(best, winners[w]);
  where[blockIdx.x] = best.index == INT_MAX ? -1 : best.index;
}

__global__ void count_above(const float* x, float threshold, unsigned long long* count, int n) {
  int i = threadIdx.x + blockIdx.x * blockDim.x;
  int inBlock = __syncthreads_count(i < n && x[i] > threshold);
  if (threadIdx.x == 0 && inBlock > 0) atomicAdd(count, (unsigned long long)inBlock);
}

// Only the lanes that hold an element take part, so the last warp's mask is partial.
__global__ void checksum(const uint32_t* words, uint32_t* sum, uint32_t* largest, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned mask = __ballot_sync(FULL_MASK, i < n);
  if (i >= n) return;

#if __CUDA_ARCH__ >= 800
  const uint32_t added = __reduce_add_sync(mask, words[i]);
  const uint32_t top = __reduce_max_sync(mask, words[i]);
  if (threadIdx.x % WARP_SIZE == 0) {
    atomicAdd(sum, added);
    atomicMax(largest, top);
  }
#else
  (void)mask;
  atomicAdd(sum, words[i]);
  atomicMax(largest, words[i]);
#endif
}

// A thread to a column, so a block's last warp is usually short of lanes.
__global__ void row_minimum(const float* x, float* minimum) {
  __shared__ float perWarp[WARP_SIZE];
  const int lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
  const int lanes = min(WARP_SIZE, (int)blockDim.x - warp * WARP_SIZE);
  const unsigned mask = lanes == WARP_SIZE ? FULL_MASK : (1u << lanes) - 1;

  float v = x[(size_t)blockIdx.x * blockDim.x + threadIdx.x];
  for (int delta = 16; delta > 0; delta /= 2) {
    float other = __shfl_down_sync(mask, v, delta);
    if (lane + delta < lanes) v = fminf(v, other);
  }
  if (lane == 0) perWarp[warp] = v;
  __syncthreads();

  if (threadIdx.x == 0) {
    float least = FLT_MAX;
    for (int w = 0; w * WARP_SIZE < blockDim.x; ++w) least = fminf(least, perWarp[w]);
    minimum[blockIdx.x] = least;
  }
}

// For each row, bit 0 says that it ascends, and bit 1 that it holds a zero. A warp to a row.
__global__ void classify_rows(const int* x, unsigned char* flags, int cols) {
  const int* row = x + (size_t)blockIdx.x * cols;
  bool ascends = true, zero = false;
  for (unsigned c = threadIdx.x; c < cols; c += WARP_SIZE) {
    ascends &= c == 0 || row[c - 1] <= row[c];
    zero |= row[c] == 0;
  }
  const int all = __all_sync(FULL_MASK, ascends);
  const int any = __any_sync(FULL_MASK, zero);
  if (threadIdx.x == 0) flags[blockIdx.x] = (all ? 1 : 0) | (any ? 2 : 0);
}
