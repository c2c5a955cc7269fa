// CUB's sum, for a benchmark that nvcc doesn't compile.

#include <cstddef>
#include <cub/device/device_reduce.cuh>

/// Returns a `cudaError_t`. With no `scratch`, it only says how many bytes of that it needs.
extern "C" int cub_sum(void* scratch, std::size_t* scratch_bytes, const float* x, float* result,
                       int n, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch, *scratch_bytes, x, result, n, stream);
}
