// out = a * x + y. Each thread takes four elements, in blocks of any size and shape.
// `out` may be `x` or `y`.

#include <cstddef>
#include <cstdint>

namespace {

constexpr std::size_t per_thread = 4;

__device__ bool fits_float4(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(float4) == 0;
}

}  // namespace

extern "C" __global__ void saxpy(float a, const float* x, const float* y, float* out,
                                 std::size_t n) {
  // The grid is sized by block.x alone, so further rows of threads have nothing to do.
  if (threadIdx.y != 0 || threadIdx.z != 0) return;
  const std::size_t start = per_thread * blockIdx.x * blockDim.x;

  if (fits_float4(x) && fits_float4(y) && fits_float4(out)) {
    // One 16-byte access for each array is what reaches the memory's full speed.
    const std::size_t i = start + per_thread * threadIdx.x;
    if (i + per_thread <= n) {
      const float4 p = *reinterpret_cast<const float4*>(x + i);
      const float4 q = *reinterpret_cast<const float4*>(y + i);
      *reinterpret_cast<float4*>(out + i) =
          make_float4(a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w);
    } else {
      for (std::size_t j = i; j < n; ++j) out[j] = a * x[j] + y[j];
    }
    return;
  }

  // Otherwise neighbouring threads take neighbouring elements, so that accesses still coalesce.
  for (std::size_t k = 0; k < per_thread; ++k) {
    const std::size_t i = start + k * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a * x[i] + y[i];
  }
}
