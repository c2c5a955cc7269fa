// Dense matrix products, with a small benchmark driver.

#include <cuda_runtime.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <vector>

#define CUDA_CHECK(call)                                                                       \
  do {                                                                                         \
    cudaError_t status_ = (call);                                                              \
    if (status_ != cudaSuccess) {                                                              \
      std::cerr << __FILE__ << ":" << __LINE__ << ": " << cudaGetErrorString(status_) << "\n"; \
      std::exit(EXIT_FAILURE);                                                                 \
    }                                                                                          \
  } while (0)

#define TILE 16
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

// C (M x N) = A (M x K) * B (K x N), one element of C to a thread.
__global__ void matmulTiled(const float* A, const float* B, float* C, int M, int N, int K) {
  __shared__ float As[TILE][TILE];
  __shared__ float Bs[TILE][TILE];

  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * TILE + ty;
  int col = blockIdx.x * TILE + tx;

  float acc = 0.0f;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    As[ty][tx] = (row < M && k0 + tx < K) ? A[row * K + k0 + tx] : 0.0f;
    Bs[ty][tx] = (k0 + ty < K && col < N) ? B[(k0 + ty) * N + col] : 0.0f;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k) acc += As[ty][k] * Bs[k][tx];
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = acc;
}

// C = alpha * A * B + beta * C. A block owns BM x BN of C, and a thread TM x TN of that.
template <int BM, int BN, int BK, int TM, int TN>
__global__ void __launch_bounds__(BM / TM * (BN / TN))
    sgemmBlocked(int M, int N, int K, float alpha, const float* __restrict__ A,
                 const float* __restrict__ B, float beta, float* __restrict__ C) {
  static_assert(TM == 4 && TN == 4, "fragments are read as float4");
  constexpr int kThreads = BM / TM * (BN / TN);
  __shared__ __align__(16) float As[BK][BM];  // transposed, so that a fragment is contiguous
  __shared__ __align__(16) float Bs[BK][BN];

  const int firstRow = blockIdx.y * BM, firstCol = blockIdx.x * BN;
  const int myRow = threadIdx.x / (BN / TN) * TM;
  const int myCol = threadIdx.x % (BN / TN) * TN;

  float acc[TM][TN] = {};
  for (int k0 = 0; k0 < K; k0 += BK) {
    for (int i = threadIdx.x; i < BM * BK; i += kThreads) {
      const int r = firstRow + i / BK, k = k0 + i % BK;
      As[i % BK][i / BK] = r < M && k < K ? A[r * K + k] : 0.f;
    }
    for (int i = threadIdx.x; i < BK * BN; i += kThreads) {
      const int k = k0 + i / BN, c = firstCol + i % BN;
      Bs[i / BN][i % BN] = k < K && c < N ? B[k * N + c] : 0.f;
    }
    __syncthreads();

#pragma unroll
    for (int k = 0; k < BK; ++k) {
      const float4 a4 = *reinterpret_cast<const float4*>(&As[k][myRow]);
      const float4 b4 = *reinterpret_cast<const float4*>(&Bs[k][myCol]);
      const float a[TM] = {a4.x, a4.y, a4.z, a4.w};
      const float b[TN] = {b4.x, b4.y, b4.z, b4.w};
#pragma unroll
      for (int i = 0; i < TM; ++i) {
#pragma unroll
        for (int j = 0; j < TN; ++j) acc[i][j] = fmaf(a[i], b[j], acc[i][j]);
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < TM; ++i) {
    for (int j = 0; j < TN; ++j) {
      const int r = firstRow + myRow + i, c = firstCol + myCol + j;
      if (r < M && c < N) C[r * N + c] = alpha * acc[i][j] + beta * C[r * N + c];
    }
  }
}

// y = A * x. Each row of a 32 x 4 block is one warp, and takes one row of A.
__global__ void gemvWarp(const double* __restrict__ A, const double* __restrict__ x,
                         double* __restrict__ y, int rows, int cols) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;

  const double* line = A + (size_t)row * cols;
  double dot = 0.0;
  for (unsigned c = threadIdx.x; c < cols; c += warpSize) dot += line[c] * __ldg(x + c);
  for (int m = warpSize / 2; m > 0; m /= 2) dot += __shfl_xor_sync(0xffffffff, dot, m);
  if (threadIdx.x == 0) y[row] = dot;
}

template <typename Launch>
static double millisecondsOf(Launch launch) {
  auto begin = std::chrono::steady_clock::now();
  launch();
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaDeviceSynchronize());
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin)
      .count();
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 1024;
  const size_t bytes = sizeof(float) * n * n;
  std::vector<float> ones(n * n, 1.0f);

  float *dA, *dB, *dC;
  CUDA_CHECK(cudaMalloc(&dA, bytes));
  CUDA_CHECK(cudaMalloc(&dB, bytes));
  CUDA_CHECK(cudaMalloc(&dC, bytes));
  CUDA_CHECK(cudaMemcpy(dA, ones.data(), bytes, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpy(dB, dA, bytes, cudaMemcpyDeviceToDevice));

  double tiled = millisecondsOf([&] {
    dim3 block(TILE, TILE), grid(CEIL_DIV(n, TILE), CEIL_DIV(n, TILE));
    matmulTiled<<<grid, block>>>(dA, dB, dC, n, n, n);
  });
  double blocked = millisecondsOf([&] {
    dim3 grid(CEIL_DIV(n, 64), CEIL_DIV(n, 64));
    sgemmBlocked<64, 64, 8, 4, 4><<<grid, 256>>>(n, n, n, 1.f, dA, dB, 0.f, dC);
  });
  std::cout << "tiled " << tiled << " ms, blocked " << blocked << " ms" << std::endl;

  for (float* p : {dA, dB, dC}) CUDA_CHECK(cudaFree(p));
  return 0;
}
