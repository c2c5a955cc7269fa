#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <settings.cuh>

// program.cu has another of the same name.
__device__ __noinline__ int helper() { return 2; }

extern "C" __global__ void plain_c(int* out) { *out = 1; }

static __global__ void file_local(int* out) { *out = helper(); }

namespace {
__global__ void unnamed(int* out) { *out = 3; }
}  // namespace

namespace a::b {
__global__ void nested(int* out) { *out = 4; }
}  // namespace a::b

template <int Value>
__global__ void constant(int* out) {
  *out = Value;
}

__global__ void configured(int* out) {
  constexpr int pair[] = {PAIR};
  *out = from_header + SCALE * pair[1];
}

__global__ void pick(const float*, int* out) { *out = 32; }
__global__ void pick(double*, int* __restrict__ out) { *out = 64; }
__global__ void pick(const unsigned long long*, int* out) { *out = 65; }
__global__ void pick(const short*, short*, int* out) { *out = 16; }

enum class Mode { first, second };
__global__ void untyped(const void* x, int* out, Mode mode) {
  *out = *static_cast<const double*>(x) + (mode == Mode::second);
}

template <class T>
__global__ void echo(T value, T* out) {
  if (threadIdx.x == 0) *out = value;
}

template <int Most>
__global__ void sized(int* out, int) {
  *out = Most;
}

__global__ void add_to(const float* x, float amount, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + amount;
}

__global__ void gather(const float* x, const float* bias, float* out, int rows, int cols, int down,
                       int across) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows * cols) return;
  out[i] = x[i / cols * down + i % cols * across] + (bias != nullptr ? bias[i % cols] : 0);
}
