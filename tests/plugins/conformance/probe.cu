#include <cstddef>

struct alignas(16) Settings {
  char letter;
  double weight;
  short small;
};

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void pointer_then_int4(float* out, int4 v) {
  out[0] = v.x;
  out[1] = v.y;
  out[2] = v.z;
  out[3] = v.w;
}

__global__ void char_then_double(char c, double d, float3 v, bool flag, double* out) {
  out[0] = c;
  out[1] = d;
  out[2] = v.x;
  out[3] = v.y;
  out[4] = v.z;
  out[5] = flag;
}

__global__ void by_struct(unsigned char tag, Settings settings, double* out) {
  out[0] = tag;
  out[1] = settings.letter;
  out[2] = settings.weight;
  out[3] = settings.small;
}

__global__ void struct_buffer(const Settings* items, double* out, int n) {
  if (thread_index() < n) out[thread_index()] = items[thread_index()].weight;
}

// Each thread writes its block's and its own coordinates as six decimal digits.
__global__ void places(unsigned* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] =
      blockIdx.z * 100000 + blockIdx.y * 10000 + blockIdx.x * 1000 + threadIdx.z * 100 +
      threadIdx.y * 10 + threadIdx.x;
}

__global__ void count_launches(int* count, const float*, int) {
  if (thread_index() == 0) ++*count;
}

__global__ void row_sums(const float* x, float* sums, float* means, int rows, int cols, int pitch) {
  const int row = thread_index();
  if (row >= rows) return;
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += x[row * pitch + col];
  sums[row] = sum;
  if (means != nullptr) means[row] = sum / cols;
}

__global__ void mark_diagonal(float* x, int rows, int cols, int pitch) {
  const int i = thread_index();
  if (i < rows && i < cols) x[i * pitch + i] += 1;
}

__global__ void through_scratch(const int* x, int* spare, int* out, int n, int blocks) {
  const int i = thread_index();
  if (i >= n) return;
  spare[2 * i + 1] += x[i];
  out[i] = spare[2 * i + 1] + spare[2 * i] + 1000 * blocks;
}

__global__ void lengths(const float3* points, float* out, unsigned n) {
  if (thread_index() >= n) return;
  const float3 p = points[thread_index()];
  out[thread_index()] = sqrtf(p.x * p.x + p.y * p.y + p.z * p.z);
}

__global__ void first_four(const float* x, float* out) {
  const float4 v = *reinterpret_cast<const float4*>(x);
  out[0] = v.x + v.y + v.z + v.w;
}

// With `out` one past `x`, each element sees the one that was written before it.
__global__ void shift_left(const int* x, int* out, int n) {
  for (int i = 0; i < n; ++i) out[i] = x[i] + 1;
}

__global__ void fill_bytes(unsigned char* out, std::size_t n) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i % 251;
}

// Slow enough that work which fails to wait for it gets there first.
__global__ void slow_fill(unsigned* out, unsigned seed, unsigned rounds, unsigned n) {
  if (thread_index() >= n) return;
  unsigned value = seed;
  for (unsigned round = 0; round < rounds; ++round) value = (value ^ value >> 7) * 1664525 + 1;
  out[thread_index()] = value;
}

__global__ void ignore(float*) {}

__global__ void nothing() {}

// It dawdles before it reads, so that a call which doesn't wait for it overtakes it.
__global__ void mix(const unsigned* from, unsigned* into, unsigned salt, unsigned rounds,
                    unsigned n) {
  if (thread_index() >= n) return;
  for (unsigned round = 0; round < rounds; ++round) salt = (salt ^ salt >> 7) * 1664525 + 1;
  __threadfence_block();
  const auto at = thread_index();
  into[at] = into[at] * 31 + from[at] + salt;
}
