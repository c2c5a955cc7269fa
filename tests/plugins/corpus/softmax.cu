// Softmax over rows, alone and inside attention.

#include <math.h>
#include <math_constants.h>

namespace nn {

struct Add {
  __device__ float operator()(float a, float b) const { return a + b; }
};

// Every thread of the block gets the result.
template <int kThreads, typename Op>
__device__ float all_reduce(float v, Op op) {
  __shared__ float per_warp[kThreads / 32];
  __shared__ float result;
#pragma unroll
  for (int mask = 16; mask >= 1; mask >>= 1) v = op(v, __shfl_xor_sync(~0u, v, mask));
  if (threadIdx.x % 32 == 0) per_warp[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int w = 1; w < kThreads / 32; ++w) v = op(v, per_warp[w]);
    result = v;
  }
  __syncthreads();
  return result;
}

// A block to a row.
template <int kThreads>
__global__ void __launch_bounds__(kThreads) softmax_block(const float* x, float* y, long cols) {
  x += blockIdx.x * cols;
  y += blockIdx.x * cols;

  float top = -CUDART_INF_F;
  for (long c = threadIdx.x; c < cols; c += kThreads) top = max(top, x[c]);
  top = all_reduce<kThreads>(top, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0.f;
  for (long c = threadIdx.x; c < cols; c += kThreads) {
    y[c] = __expf(x[c] - top);
    sum += y[c];
  }
  const float scale = __fdividef(1.f, all_reduce<kThreads>(sum, Add()));
  for (long c = threadIdx.x; c < cols; c += kThreads) y[c] *= scale;
}

// A warp to a row, which finds the maximum and the sum in one pass.
__global__ void softmax_online(const float* __restrict__ x, float* __restrict__ y, int rows,
                               long cols) {
  const int lane = threadIdx.x % warpSize;
  const int row = blockIdx.x * (blockDim.x / warpSize) + threadIdx.x / warpSize;
  if (row >= rows) return;

  float top = -CUDART_MAX_NORMAL_F, sum = 0.f;
  auto merge = [&](float other_top, float other_sum) {
    const float new_top = fmaxf(top, other_top);
    sum = sum * expf(top - new_top) + other_sum * expf(other_top - new_top);
    top = new_top;
  };
  for (long c = lane; c < cols; c += warpSize) merge(x[row * cols + c], 1.f);
  for (int mask = 1; mask < warpSize; mask *= 2) {
    merge(__shfl_xor_sync(0xffffffff, top, mask), __shfl_xor_sync(0xffffffff, sum, mask));
  }
  for (long c = lane; c < cols; c += warpSize)
    y[row * cols + c] = expf(x[row * cols + c] - top) / sum;
}

// A block of 64 to a query, which attends to the keys up to its own position. The query and its
// scores lie in dynamic shared memory, beside the reductions' static arrays.
__global__ void causal_attention(const float* Q, const float* K, const float* V, float* O,
                                 int dim) {
  extern __shared__ float sram[];
  float* query = sram;
  float* score = &sram[dim];
  const int pos = blockIdx.x;

  for (int d = threadIdx.x; d < dim; d += 64) query[d] = Q[pos * dim + d] * rsqrtf(dim);
  __syncthreads();

  float top = -INFINITY;
  for (int t = threadIdx.x; t <= pos; t += 64) {
    float dot = 0.f;
    for (int d = 0; d < dim; d++) dot += query[d] * K[t * dim + d];
    score[t] = dot;
    top = fmaxf(top, dot);
  }
  top = all_reduce<64>(top, [](float a, float b) { return a > b ? a : b; });

  float sum = 0.f;
  for (int t = threadIdx.x; t <= pos; t += 64) sum += score[t] = expf(score[t] - top);
  sum = all_reduce<64>(sum, Add{});

  for (int d = threadIdx.x; d < dim; d += 64) {
    float mixed = 0.f;
    for (int t = 0; t <= pos; t++) mixed += score[t] * V[t * dim + d];
    O[pos * dim + d] = mixed / sum;
  }
}

}  // namespace nn
