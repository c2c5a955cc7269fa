// Reductions through shared memory, in the styles that came before warp shuffles.

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include <chrono>
#include <iostream>
#include <numeric>
#include <vector>

using namespace std;

#define gpuCheck(result) reportFailure((result), #result, __LINE__)

inline void reportFailure(cudaError_t code, const char* what, int line) {
  if (code == cudaSuccess) return;
  fprintf(stderr, "line %d: %s gave %s\n", line, what, cudaGetErrorName(code));
  cudaDeviceReset();
  exit(code);
}

// One extern array can't be declared with two types, so templates reach it through this.
template <class T>
struct SharedMemory {
  __device__ operator T*() {
    extern __shared__ int s_words[];
    return (T*)s_words;
  }
};

template <>
struct SharedMemory<double> {
  __device__ operator double*() {
    extern __shared__ double s_doubles[];
    return s_doubles;
  }
};

// One sum for each block, whose size is a power of two.
template <class T>
__global__ void reduceTree(const T* d_in, T* d_sums, unsigned int n) {
  T* s_part = SharedMemory<T>();
  unsigned int tid = threadIdx.x;
  unsigned int gid = blockIdx.x * blockDim.x + tid;

  s_part[tid] = gid < n ? d_in[gid] : T(0);
  __syncthreads();
  for (unsigned int live = blockDim.x >> 1; live != 0; live >>= 1) {
    if (tid < live) s_part[tid] += s_part[tid + live];
    __syncthreads();
  }
  if (tid == 0) d_sums[blockIdx.x] = s_part[0];
}

// This counts on a warp's lanes keeping in step. CUDA no longer promises that, but straight-line
// code still does it, and a great deal of code depends on it.
__device__ void finishInWarp(volatile int* v, int lane) {
  v[lane] += v[lane + 32];
  v[lane] += v[lane + 16];
  v[lane] += v[lane + 8];
  v[lane] += v[lane + 4];
  v[lane] += v[lane + 2];
  v[lane] += v[lane + 1];
}

#define FOLD(width)                                          \
  if (THREADS >= 2 * (width)) {                              \
    if (tid < (width)) s_part[tid] += s_part[tid + (width)]; \
    __syncthreads();                                         \
  }

// One sum for every 2 * THREADS elements.
template <unsigned int THREADS>
__global__ void reduceVolatile(const int* d_in, int* d_sums, unsigned int n) {
  __shared__ int s_part[THREADS];
  unsigned int tid = threadIdx.x;
  unsigned int gid = blockIdx.x * 2 * THREADS + tid;

  int pair = gid < n ? d_in[gid] : 0;
  if (gid + THREADS < n) pair += d_in[gid + THREADS];
  s_part[tid] = pair;
  __syncthreads();

  FOLD(256)
  FOLD(128)
  FOLD(64)
  if (tid < 32) finishInWarp(s_part, tid);
  if (tid == 0) d_sums[blockIdx.x] = s_part[0];
}

#define DOT_THREADS 128

__device__ unsigned int blocksDone = 0;

// The sum over the block, for every thread. The last warp's steps are ordered by __syncwarp.
__device__ float sumOverBlock(float mine) {
  __shared__ float cache[DOT_THREADS];
  const int tid = threadIdx.x;
  cache[tid] = mine;
  __syncthreads();
  for (int live = DOT_THREADS / 2; live > 32; live /= 2) {
    if (tid < live) cache[tid] += cache[tid + live];
    __syncthreads();
  }
  if (tid < 32) {
    for (int live = 32; live > 0; live /= 2) {
      if (tid < live) cache[tid] += cache[tid + live];
      __syncwarp();
    }
  }
  __syncthreads();
  float total = cache[0];
  __syncthreads();
  return total;
}

// A dot product in one launch: whichever block finishes last adds up the others' parts.
__global__ void dotLastBlock(const float* a, const float* b, volatile float* parts, float* result,
                             int n) {
  __shared__ bool isLast;

  float sum = 0;
  for (unsigned i = blockIdx.x * DOT_THREADS + threadIdx.x; i < n; i += gridDim.x * DOT_THREADS) {
    sum += a[i] * b[i];
  }
  sum = sumOverBlock(sum);

  if (threadIdx.x == 0) {
    parts[blockIdx.x] = sum;
    __threadfence();
    // The counter wraps to zero with the last block, ready for the next launch.
    isLast = atomicInc(&blocksDone, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!isLast) return;

  sum = 0;
  for (int i = threadIdx.x; i < gridDim.x; i += DOT_THREADS) sum += parts[i];
  sum = sumOverBlock(sum);
  if (threadIdx.x == 0) *result = sum;
}

template <class T>
void launchTree(const T* d_in, T* d_sums, int n, int threads) {
  reduceTree<T><<<(n + threads - 1) / threads, threads, threads * sizeof(T)>>>(d_in, d_sums, n);
}

template void launchTree<int>(const int*, int*, int, int);
template void launchTree<double>(const double*, double*, int, int);

int main() {
  const int n = 1 << 20, blocks = n / 512;
  vector<int> h_in(n, 1), h_sums(blocks);
  int *d_in = NULL, *d_sums = NULL;
  gpuCheck(cudaSetDevice(0));
  gpuCheck(cudaMalloc((void**)&d_in, n * sizeof(int)));
  gpuCheck(cudaMalloc((void**)&d_sums, blocks * sizeof(int)));
  gpuCheck(cudaMemcpy(d_in, &h_in[0], n * sizeof(int), cudaMemcpyHostToDevice));

  auto t0 = chrono::high_resolution_clock::now();
  reduceVolatile<256><<<blocks, 256>>>(d_in, d_sums, n);
  gpuCheck(cudaPeekAtLastError());
  gpuCheck(cudaMemcpy(&h_sums[0], d_sums, blocks * sizeof(int), cudaMemcpyDeviceToHost));
  auto us = chrono::duration_cast<chrono::microseconds>(chrono::high_resolution_clock::now() - t0);

  cout << accumulate(h_sums.begin(), h_sums.end(), 0) << " in " << us.count() << " us" << endl;
  cudaFree(d_in);
  cudaFree(d_sums);
}
