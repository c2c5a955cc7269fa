// Sorts that fit in one block.

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#define THROW_ON_ERROR(expr)                                                          \
  if (cudaError_t e = (expr); e != cudaSuccess) {                                     \
    throw std::runtime_error(std::string(#expr " failed: ") + cudaGetErrorString(e)); \
  }

constexpr int kBitonicSize = 512;
constexpr int kRadixThreads = 256;

template <typename T>
__host__ __device__ inline void exchange(T& a, T& b) {
  T t = a;
  a = b;
  b = t;
}

// Sorts each row, and says where each key came from. Equal keys keep their order, and the padding
// sorts last.
__global__ __launch_bounds__(kBitonicSize / 2) void bitonicSortRows(float* keys, int* order,
                                                                    int cols) {
  __shared__ float sKey[kBitonicSize];
  __shared__ short sFrom[kBitonicSize];
  keys += static_cast<size_t>(blockIdx.x) * cols;
  order += static_cast<size_t>(blockIdx.x) * cols;

  int padded = 1;
  while (padded < cols) padded <<= 1;
  for (int i = threadIdx.x; i < padded; i += blockDim.x) {
    sKey[i] = i < cols ? keys[i] : __int_as_float(0x7f800000);
    sFrom[i] = i;
  }
  __syncthreads();

  for (int run = 2; run <= padded; run <<= 1) {
    for (int gap = run >> 1; gap > 0; gap >>= 1) {
      const int lo = threadIdx.x / gap * 2 * gap + threadIdx.x % gap, hi = lo + gap;
      if (hi < padded) {
        const bool above = sKey[lo] > sKey[hi] || (sKey[lo] == sKey[hi] && sFrom[lo] > sFrom[hi]);
        if (above == ((lo & run) == 0)) {
          exchange(sKey[lo], sKey[hi]);
          exchange(sFrom[lo], sFrom[hi]);
        }
      }
      __syncthreads();
    }
  }

  for (int i = threadIdx.x; i < cols; i += blockDim.x) {
    keys[i] = sKey[i];
    order[i] = sFrom[i];
  }
}

// A thread to a pair. It stops after the first round in which no thread swapped.
__global__ void oddEvenSort(int* data, int n) {
  extern __shared__ int s[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) s[i] = data[i];

  int swapped;
  do {
    swapped = 0;
    for (int parity = 0; parity < 2; parity++) {
      __syncthreads();
      int i = 2 * threadIdx.x + parity;
      if (i + 1 < n && s[i] > s[i + 1]) {
        exchange(s[i], s[i + 1]);
        swapped = 1;
      }
    }
  } while (__syncthreads_or(swapped));

  for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = s[i];
}

// Where this thread's key goes, if the zeros come first and both sides keep their order.
__device__ unsigned splitPosition(bool one) {
  __shared__ unsigned onesInWarp[kRadixThreads / 32];
  const unsigned lane = threadIdx.x & 31, warp = threadIdx.x >> 5;

  const unsigned votes = __ballot_sync(0xffffffff, one);
  if (lane == 0) onesInWarp[warp] = __popc(votes);
  __syncthreads();

  unsigned before = __popc(votes & ((1u << lane) - 1)), all = 0;
  for (unsigned w = 0; w < kRadixThreads / 32; ++w) {
    if (w < warp) before += onesInWarp[w];
    all += onesInWarp[w];
  }
  return one ? kRadixThreads - all + before : threadIdx.x - before;
}

// Sorts each block's keys by their lowest `bits` bits, one split to a bit.
__global__ void radixSortTiles(const unsigned* in, unsigned* out, int bits, int n) {
  __shared__ unsigned moved[kRadixThreads];
  const int i = blockIdx.x * kRadixThreads + threadIdx.x;
  unsigned key = i < n ? in[i] : ~0u;

#pragma unroll 1
  for (int bit = 0; bit < bits; ++bit) {
    const unsigned to = splitPosition((key >> bit) & 1);
    moved[to] = key;
    __syncthreads();
    key = moved[threadIdx.x];
  }
  if (i < n) out[i] = key;
}

// Sorts each 32 elements in registers.
__global__ void warpSort(int* data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % warpSize;
  int v = i < n ? data[i] : 0x7fffffff;
  for (int run = 2; run <= 32; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      const int other = __shfl_xor_sync(0xffffffff, v, gap);
      v = !(lane & run) == !(lane & gap) ? min(v, other) : max(v, other);
    }
  }
  if (i < n) data[i] = v;
}

template <typename T>
class ManagedArray {
 public:
  explicit ManagedArray(size_t count)
      : count_(count){THROW_ON_ERROR(cudaMallocManaged(&data_, count * sizeof(T)))} ManagedArray(
            const ManagedArray&) = delete;
  ~ManagedArray() { cudaFree(data_); }
  T* begin() { return data_; }
  T* end() { return data_ + count_; }

 private:
  T* data_ = nullptr;
  size_t count_;
};

int main() try {
  std::mt19937 rng(std::chrono::system_clock::now().time_since_epoch().count());
  for (int n : std::vector<int>{10, 100, 1000}) {
    ManagedArray<int> values(n);
    std::generate(values.begin(), values.end(), [&] { return rng() % 1000; });
    oddEvenSort<<<1, (n + 1) / 2, n * sizeof(int)>>>(values.begin(), n);
    THROW_ON_ERROR(cudaDeviceSynchronize())
    std::cout << n << (std::is_sorted(values.begin(), values.end()) ? " sorted\n" : " WRONG\n");
  }
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
