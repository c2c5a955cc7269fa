// Each writes something that shows which arguments reached it.

#include <cuda_fp16.h>

__global__ void exposure(const float* image, float* out, float gain, int rows, int cols) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < rows * cols) out[i] = gain * image[i] + 100 * rows;
}

template <class T>
__global__ void shift(T* x, const T* more, T by, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) x[i] += by + (more != nullptr ? more[i] : 0);
}

template <class T>
__global__ void width(int* out, T extra) {
  if (blockIdx.x + threadIdx.x == 0) *out = sizeof(T) * gridDim.x + 2 * extra;
}

struct Pair {
  double real;
  int whole;
};

__global__ void forms(float* out, const float2* pairs, const unsigned char* raw, int3 steps,
                      __half small, unsigned char tiny, Pair pair, unsigned long big, bool on,
                      float* /*spare*/) {
  if (threadIdx.x != 0) return;
  *out = pairs->y + (raw != nullptr ? *raw : 0) + steps.z + __half2float(small) + tiny +
         pair.whole + big + on;
}

__global__ void count(int* total, int* out) {
  if (threadIdx.x == 0) *out = ++*total;
}

__global__ void pick(int* out, int first, int second, float third) {
  if (threadIdx.x == 0) *out = first + second + 2000 * third;
}

__global__ void nothing() {}
