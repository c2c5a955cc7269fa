// Ordinary kernels, each for one part of the step. None knows of its neighbours.

#include <cuda_fp16.h>

namespace {

constexpr unsigned head_size = 64;
constexpr unsigned all_lanes = 0xffffffff;

__device__ unsigned thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ float sum_over_warp(float value) {
  for (int distance = 16; distance != 0; distance /= 2) {
    value += __shfl_xor_sync(all_lanes, value, distance);
  }
  return value;
}

}  // namespace

__global__ void embed(const __half* table, unsigned token, float* out, unsigned n) {
  const unsigned i = thread_in_grid();
  if (i < n) out[i] = __half2float(table[std::size_t{token} * n + i]);
}

__global__ void rmsnorm(const float* x, const float* gains, float* out, unsigned n) {
  __shared__ float of_warps[32];
  float squares = 0;
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) squares += x[i] * x[i];
  squares = sum_over_warp(squares);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = squares;
  __syncthreads();
  const float scale = rsqrtf(sum_over_warp(of_warps[threadIdx.x % 32]) / n + 1e-5f);
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) out[i] = x[i] * scale * gains[i];
}

__global__ void matvec(const __half* __restrict__ matrix, const float* __restrict__ x,
                       float* __restrict__ out, unsigned rows, unsigned cols) {
  const unsigned row = thread_in_grid() / 32;
  if (row >= rows) return;
  struct alignas(16) Eight {
    __half2 pairs[4];
  };
  const auto* weights = reinterpret_cast<const Eight*>(matrix + std::size_t{row} * cols);
  const auto* inputs = reinterpret_cast<const float4*>(x);
  float sum = 0;
#pragma unroll 4
  for (unsigned i = threadIdx.x % 32; i < cols / 8; i += 32) {
    const Eight some = weights[i];
    for (int half = 0; half < 2; ++half) {
      const float2 a = __half22float2(some.pairs[2 * half]);
      const float2 b = __half22float2(some.pairs[2 * half + 1]);
      const float4 input = inputs[2 * i + half];
      sum = fmaf(a.x, input.x, fmaf(a.y, input.y, fmaf(b.x, input.z, fmaf(b.y, input.w, sum))));
    }
  }
  sum = sum_over_warp(sum);
  if (threadIdx.x % 32 == 0) out[row] = sum;
}

__global__ void rotate(float* x, unsigned position, unsigned n) {
  const unsigned i = 2 * thread_in_grid();
  if (i >= n) return;
  const float turns = position * exp2f(-13.0f * (i % head_size) / head_size) / 6.2831853f;
  float sine, cosine;
  sincospif(2 * turns, &sine, &cosine);
  const float first = x[i], second = x[i + 1];
  x[i] = fmaf(first, cosine, -second * sine);
  x[i + 1] = fmaf(first, sine, second * cosine);
}

__global__ void remember(const float* x, float* cache, unsigned position, unsigned n) {
  const unsigned i = thread_in_grid();
  if (i < n) cache[std::size_t{position} * n + i] = x[i];
}

// Each warp takes every 16th row, and keeps a softmax that is scaled to its highest score so far.
__global__ void attend(const float* __restrict__ query, const float* __restrict__ keys,
                       const float* __restrict__ values, float* __restrict__ out, unsigned position,
                       unsigned n) {
  constexpr unsigned warps = 16;
  __shared__ float highests[warps], weights[warps], sums[warps][head_size];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const unsigned own = blockIdx.x * head_size + lane;
  const float first_query = query[own] / 8, second_query = query[own + 32] / 8;
  float highest = -1e30f, weight = 0, first = 0, second = 0;
  for (unsigned row = warp; row <= position; row += warps) {
    const std::size_t at = std::size_t{row} * n + own;
    const float score = sum_over_warp(fmaf(first_query, keys[at], second_query * keys[at + 32]));
    const float higher = fmaxf(highest, score);
    const float kept = __expf(highest - higher), added = __expf(score - higher);
    weight = fmaf(weight, kept, added);
    first = fmaf(first, kept, added * values[at]);
    second = fmaf(second, kept, added * values[at + 32]);
    highest = higher;
  }
  if (lane == 0) highests[warp] = highest, weights[warp] = weight;
  sums[warp][lane] = first;
  sums[warp][lane + 32] = second;
  __syncthreads();

  if (threadIdx.x >= head_size) return;
  for (unsigned other = 0; other < warps; ++other) highest = fmaxf(highest, highests[other]);
  float total = 0, sum = 0;
  for (unsigned other = 0; other < warps; ++other) {
    const float scale = __expf(highests[other] - highest);
    total = fmaf(weights[other], scale, total);
    sum = fmaf(sums[other][threadIdx.x], scale, sum);
  }
  out[blockIdx.x * head_size + threadIdx.x] = sum / total;
}

__global__ void add(const float* x, float* sum, unsigned n) {
  const unsigned i = thread_in_grid();
  if (i < n) sum[i] += x[i];
}

__global__ void gate(const float* gates, float* x, unsigned n) {
  const unsigned i = thread_in_grid();
  if (i < n) x[i] *= gates[i] / (1 + expf(-gates[i]));
}
