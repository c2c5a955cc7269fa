// Counting and filtering with atomics.

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <cassert>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <vector>

#define NUM_BINS 256

#define checkCuda(x)                                      \
  {                                                       \
    cudaError_t rc = x;                                   \
    if (rc) {                                             \
      printf("CUDA error %d at line %d\n", rc, __LINE__); \
      return -1;                                          \
    }                                                     \
  }

#define GRID_STRIDE_LOOP(i, n) \
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

__global__ void histogram_shared(const unsigned char* bytes, size_t n, unsigned int* bins) {
  __shared__ unsigned int local[NUM_BINS];
  for (int b = threadIdx.x; b < NUM_BINS; b += blockDim.x) local[b] = 0;
  __syncthreads();

  GRID_STRIDE_LOOP(i, n) { atomicAdd(&local[bytes[i]], 1); }
  __syncthreads();

  for (int b = threadIdx.x; b < NUM_BINS; b += blockDim.x) {
    if (local[b]) atomicAdd(&bins[b], local[b]);
  }
}

// Lanes that hold one label elect the lowest among them to add for all.
__global__ void histogram_match(const int* labels, int n, int* counts, int classes) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned present = __ballot_sync(0xffffffff, i < n);
  if (i < n) {
    int label = labels[i];
    assert(label >= 0 && label < classes);
    unsigned peers = __match_any_sync(present, label);
    if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(counts + label, __popc(peers));
  }
}

__device__ static float atomicMaxFloat(float* address, float value) {
  int* word = (int*)address;
  int seen = *word;
  while (__int_as_float(seen) < value) {
    int expected = seen;
    seen = atomicCAS(word, expected, __float_as_int(value));
    if (seen == expected) break;
  }
  return __int_as_float(seen);
}

// For each class: its members, their sum and their largest magnitude. One dynamic allocation is
// carved into three arrays.
__global__ void class_statistics(const int* labels, const float* x, int n, int* counts,
                                 double* sums, float* peaks, int classes) {
  extern __shared__ __align__(sizeof(double)) unsigned char smem[];
  double* s_sums = reinterpret_cast<double*>(smem);
  float* s_peaks = reinterpret_cast<float*>(s_sums + classes);
  int* s_counts = reinterpret_cast<int*>(s_peaks + classes);

  for (int c = threadIdx.x; c < classes; c += blockDim.x) {
    s_sums[c] = 0;
    s_peaks[c] = 0;
    s_counts[c] = 0;
  }
  __syncthreads();

  GRID_STRIDE_LOOP(i, n) {
    atomicAdd(&s_counts[labels[i]], 1);
    atomicAdd(&s_sums[labels[i]], (double)x[i]);
    atomicMaxFloat(&s_peaks[labels[i]], fabsf(x[i]));
  }
  __syncthreads();

  for (int c = threadIdx.x; c < classes; c += blockDim.x) {
    if (s_counts[c] == 0) continue;
    atomicAdd(&counts[c], s_counts[c]);
    atomicAdd(&sums[c], s_sums[c]);
    atomicMaxFloat(&peaks[c], s_peaks[c]);
  }
}

// One atomic for all the lanes that arrive together.
__device__ int reserveSlot(int* counter) {
  unsigned together = __activemask();
  int lane = threadIdx.x & 31;
  int leader = __ffs(together) - 1;
  int first = 0;
  if (lane == leader) first = atomicAdd(counter, __popc(together));
  first = __shfl_sync(together, first, leader);
  return first + __popc(together & ((1u << lane) - 1));
}

__global__ void keep_positive(const float* x, float* kept, int* count, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  if (x[i] > 0.0f) kept[reserveSlot(count)] = x[i];
}

int main(void) {
  cudaDeviceProp prop;
  checkCuda(cudaGetDeviceProperties(&prop, 0));
  std::cout << "Running on " << prop.name << std::endl;

  const size_t n = 1 << 24;
  unsigned char *h_bytes, *d_bytes;
  unsigned int* d_bins;
  std::vector<unsigned int> bins(NUM_BINS);
  cudaStream_t stream;
  checkCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  checkCuda(cudaMallocHost((void**)&h_bytes, n));
  checkCuda(cudaMalloc((void**)&d_bytes, n));
  checkCuda(cudaMalloc((void**)&d_bins, NUM_BINS * sizeof(int)));
  memset(h_bytes, 'x', n);

  auto start = std::chrono::steady_clock::now();
  checkCuda(cudaMemcpyAsync(d_bytes, h_bytes, n, cudaMemcpyHostToDevice, stream));
  checkCuda(cudaMemsetAsync(d_bins, 0, NUM_BINS * sizeof(int), stream));
  histogram_shared<<<2 * prop.multiProcessorCount, 128, 0, stream>>>(d_bytes, n, d_bins);
  checkCuda(cudaStreamSynchronize(stream));
  std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  checkCuda(cudaMemcpy(bins.data(), d_bins, NUM_BINS * sizeof(int), cudaMemcpyDeviceToHost));
  printf("%u of 'x', %.1f GB/s\n", bins['x'], n / seconds.count() / 1e9);
  cudaFreeHost(h_bytes);
  cudaStreamDestroy(stream);
  return 0;
}
