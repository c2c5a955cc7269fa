// out = a * x + y. Each thread takes four neighbouring elements, in blocks of any size and shape.
// `out` may be `x` or `y`.

#include <cstddef>
#include <cstdint>

namespace {

constexpr std::size_t per_thread = 4;

/// One 16-byte access for each array is what reaches the memory's full speed.
__device__ bool fits_float4(const float* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(float4) == 0;
}

__device__ float4 multiply_add(float a, float4 p, float4 q) {
  return make_float4(a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w);
}

__device__ float4 load(const float* from) {
  if (fits_float4(from)) return *reinterpret_cast<const float4*>(from);
  return make_float4(from[0], from[1], from[2], from[3]);
}

__device__ void store(float* to, float4 values) {
  if (fits_float4(to)) {
    *reinterpret_cast<float4*>(to) = values;
    return;
  }
  to[0] = values.x;
  to[1] = values.y;
  to[2] = values.z;
  to[3] = values.w;
}

}  // namespace

extern "C" __global__ void saxpy(float a, const float* x, const float* y, float* out,
                                 std::size_t n) {
  // The grid is sized by block.x alone, so further rows of threads have nothing to do.
  if (threadIdx.y != 0 || threadIdx.z != 0) return;
  const std::size_t i = per_thread * (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x);
  if (i + per_thread <= n) return store(out + i, multiply_add(a, load(x + i), load(y + i)));
  for (std::size_t k = 0; k + 1 < per_thread; ++k) {
    if (i + k < n) out[i + k] = a * x[i + k] + y[i + k];
  }
}
