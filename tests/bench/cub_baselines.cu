// CUB's algorithms, for a benchmark that nvcc doesn't compile. Each returns a `cudaError_t`. With
// no `scratch`, it only says how many bytes of that it needs.

#include <cstddef>
#include <cstdint>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>

extern "C" int cub_sum(void* scratch, std::size_t* scratch_bytes, const float* x, float* result,
                       int n, cudaStream_t stream) {
  return cub::DeviceReduce::Sum(scratch, *scratch_bytes, x, result, n, stream);
}

extern "C" int cub_histogram(void* scratch, std::size_t* scratch_bytes, const float* x, float low,
                             float high, std::uint32_t* counts, int n, int bins,
                             cudaStream_t stream) {
  return cub::DeviceHistogram::HistogramEven(scratch, *scratch_bytes, x, counts, bins + 1, low,
                                             high, n, stream);
}
