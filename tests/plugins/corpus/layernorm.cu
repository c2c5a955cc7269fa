// Normalisation of rows, in 32 and in 16 bits.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define DEVICE_INLINE static __device__ __forceinline__

constexpr float kEpsilon = 1e-5f;

DEVICE_INLINE float warp_sum(float v) {
#pragma unroll
  for (int m = 16; m > 0; m >>= 1) v += __shfl_xor_sync(0xffffffff, v, m, 32);
  return v;
}

DEVICE_INLINE float block_sum(float v) {
  __shared__ float partial[32];
  v = warp_sum(v);
  __syncthreads();  // An earlier call may still be reading.
  if ((threadIdx.x & 0x1f) == 0) partial[threadIdx.x >> 5] = v;
  __syncthreads();
  return warp_sum((threadIdx.x & 0x1f) < (blockDim.x >> 5) ? partial[threadIdx.x & 0x1f] : 0.f);
}

// `mean` may be null.
__global__ void layernorm(float* __restrict__ y, float* __restrict__ mean,
                          const float* __restrict__ x, const float* __restrict__ gamma,
                          const float* __restrict__ beta, int C) {
  __shared__ float s_mean, s_rstd;
  const size_t offset = (size_t)blockIdx.x * C;

  float acc = 0.f;
  for (unsigned c = threadIdx.x; c < C; c += blockDim.x) acc += x[offset + c];
  acc = block_sum(acc);
  if (threadIdx.x == 0) {
    s_mean = acc / C;
    if (mean != nullptr) mean[blockIdx.x] = s_mean;
  }
  __syncthreads();

  acc = 0.f;
  for (unsigned c = threadIdx.x; c < C; c += blockDim.x) {
    const float centred = x[offset + c] - s_mean;
    acc += centred * centred;
  }
  acc = block_sum(acc);
  if (threadIdx.x == 0) s_rstd = rsqrtf(acc / C + kEpsilon);
  __syncthreads();

  for (unsigned c = threadIdx.x; c < C; c += blockDim.x) {
    y[offset + c] = (x[offset + c] - s_mean) * s_rstd * gamma[c] + beta[c];
  }
}

// Two halves to a load. The row is read once and kept in shared memory.
__global__ void layernorm_half(half* y, const half* x, const half* gamma, const half* beta, int C) {
  extern __shared__ half2 s_row[];
  const int pairs = C / 2;
  const half2* x2 = reinterpret_cast<const half2*>(x) + (size_t)blockIdx.x * pairs;
  half2* y2 = reinterpret_cast<half2*>(y) + (size_t)blockIdx.x * pairs;

  float acc = 0.f;
  for (int p = threadIdx.x; p < pairs; p += blockDim.x) {
    s_row[p] = x2[p];
    acc += __low2float(s_row[p]) + __high2float(s_row[p]);
  }
  const float mean = block_sum(acc) / C;

  acc = 0.f;
  for (int p = threadIdx.x; p < pairs; p += blockDim.x) {
    const float2 v = __half22float2(s_row[p]);
    acc += (v.x - mean) * (v.x - mean) + (v.y - mean) * (v.y - mean);
  }
  const float rstd = rsqrtf(block_sum(acc) / C + kEpsilon);

  for (int p = threadIdx.x; p < pairs; p += blockDim.x) {
    const float2 v = __half22float2(s_row[p]);
    const half2 normed = __floats2half2_rn((v.x - mean) * rstd, (v.y - mean) * rstd);
    y2[p] = __hfma2(normed, ((const half2*)gamma)[p], ((const half2*)beta)[p]);
  }
}

template <typename scalar_t>
__global__ void rmsnorm(scalar_t* y, const scalar_t* x, const scalar_t* weight, const int C) {
  const size_t offset = (size_t)blockIdx.x * C;
  float squares = 0.f;
  for (unsigned c = threadIdx.x; c < C; c += blockDim.x) {
    const float v = static_cast<float>(x[offset + c]);
    squares += v * v;
  }
  const float scale = rsqrtf(block_sum(squares) / C + kEpsilon);
  for (unsigned c = threadIdx.x; c < C; c += blockDim.x) {
    y[offset + c] = (scalar_t)((float)x[offset + c] * scale * (float)weight[c]);
  }
}

// A warp divides its row by the row's largest magnitude, and shuffles the halves as they are.
__global__ void absmax_scale(__half* x, int C) {
  __half* row = x + (size_t)blockIdx.x * C;
  __half top = __float2half(0.f);
  for (unsigned c = threadIdx.x; c < C; c += 32) top = __hmax(top, __habs(row[c]));
  for (int m = 16; m > 0; m >>= 1) top = __hmax(top, __shfl_xor_sync(0xffffffff, top, m));
  if (__half2float(top) == 0.f) return;
  for (unsigned c = threadIdx.x; c < C; c += 32) row[c] = __hdiv(row[c], top);
}
