// Each kernel but the last has one fault, for `kerndock check` to find.

#include <cassert>

#define KERNEL(name) __global__ void name(float* x, float* out, int n)

__device__ int self() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(unguarded) { out[self()] = 1; }

KERNEL(reads_past_end) {
  if (self() < n) out[self()] = x[self() + 1];
}

KERNEL(reads_before_start) {
  if (self() < n) out[self()] = x[self() - 1];
}

KERNEL(reads_far_away) {
  if (self() < n) out[self()] = x[self() + 100000000];
}

__global__ void fills_the_pitch(float* out, int rows, int cols, int pitch) {
  for (int i = threadIdx.x; rows * cols != 0 && i < (rows - 1) * pitch + cols; i += blockDim.x)
    out[i] = 0;
}

__global__ void overruns_scratch(float* partial) { partial[blockIdx.x + 1] = 0; }

KERNEL(overruns_shared) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (self() < n) out[self()] = tile[0];
}

KERNEL(writes_input) {
  if (self() < n) out[self()] = x[self()] *= 2;
}

KERNEL(drops_the_tail) {
  if (self() < n / 2) out[2 * self()] = out[2 * self() + 1] = 0;
}

__global__ void drops_a_lane(float3* out, int n) {
  if (self() < n) out[self()].x = out[self()].y = 0;
}

KERNEL(adds_to_garbage) {
  if (self() < n) atomicAdd(out, 1e30F * x[self()]);
}

namespace totals {
__shared__ float sum;
}

KERNEL(dirty_shared) {
  using totals::sum;
  if (self() < n) atomicAdd(&sum, x[self()]);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

KERNEL(lacks_barrier) {
  __shared__ float tile[256];
  tile[threadIdx.x] = self() < n ? x[self()] : 0;
  if (self() < n) out[self()] = tile[threadIdx.x / 2];
}

KERNEL(lacks_second_barrier) {
  __shared__ float tile[256];
  float sum = 0;
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = self() < n ? x[self()] + round : 0;
    __syncthreads();
    sum += tile[threadIdx.x ^ 1];
  }
  if (self() < n) out[self()] = sum;
}

KERNEL(lacks_atomic) {
  if (self() < n) out[0] += x[self()];
}

KERNEL(lacks_shared_atomic) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  if (self() < n) ++count;
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(out, count);
}

__global__ void reads_other_blocks(float* x, int n) {
  if (self() < n && self() >= 256) x[self()] += x[self() - 256];
}

KERNEL(not_in_place) {
  if (self() < n) out[self()] = x[n - 1 - self()];
}

KERNEL(assumes_non_null) {
  if (self() < n) out[self()] = x[self()];
}

KERNEL(divides_by_zero) {
  if (self() < n) out[self()] = (n + 5) / (n - 1);
}

KERNEL(asserts) {
  assert(n != 33);
  if (self() < n) out[self()] = 0;
}

KERNEL(deadlocks) {
  threadIdx.x == 3 ? __syncthreads() : __syncwarp();
  if (self() < n) out[self()] = 0;
}

KERNEL(never_ends) {
  while (*static_cast<volatile float*>(x) < 2) continue;
}

template <class T>
__global__ void wrong_in_f64(T* out, int n) {
  if (self() < n * static_cast<int>(sizeof(T) / 4)) out[self()] = 0;
}

#ifdef KERNDOCK_CPU
constexpr bool on_gpu = false;
#else
constexpr bool on_gpu = true;
#endif

KERNEL(differs_on_gpu) {
  if (self() < n) out[self()] = on_gpu ? 1.01F : 1;
}

KERNEL(traps_on_gpu) {
  if (on_gpu && n == 33) __trap();
  if (self() < n) out[self()] = 0;
}

KERNEL(sound) {
  if (self() < n) out[self()] = 2 * x[self()];
}
