// A whole program, as people have them. None of its host code may run.

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <vector>

#define CHECK(call)                                            \
  do {                                                         \
    const cudaError_t error = (call);                          \
    if (error != cudaSuccess) puts(cudaGetErrorString(error)); \
  } while (0)

struct Timer {
  cudaEvent_t start;
  Timer() : start(nullptr) { std::abort(); }
  ~Timer() { cudaEventDestroy(start); }
};
static Timer timer;
const int started = (std::abort(), 1);

__device__ __noinline__ int helper() { return 20; }
__host__ __device__ inline int twice(int x) { return 2 * x; }

static __global__ void file_local(int* out) { *out = helper(); }
__global__ void __launch_bounds__(256) in_program(int* out) { *out = twice(helper()); }

template <class T>
cudaError_t launch(T* out, cudaStream_t stream = nullptr) {
  in_program<<<dim3(1, 1), 32, 0, stream>>>(out);
  return cudaGetLastError();
}

int main() {
  int* out;
  CHECK(cudaMalloc(&out, sizeof *out));
  CHECK(launch(out));
  file_local<<<1, 1>>>(out);
  std::vector<int> result(1);
  cudaMemcpy(result.data(), out, sizeof *out, cudaMemcpyDeviceToHost);
  std::cout << result[0] << "<<<\n";
}
