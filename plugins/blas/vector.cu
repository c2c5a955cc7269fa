// Operations on vectors, in each floating-point type.

#include <cuda_fp16.h>

#include <cstddef>

#include "fold.cuh"
#include "pack.cuh"

namespace {

template <class T>
__device__ T multiply_add(T a, T x, T y) {
  return a * x + y;
}

/// In `float`, so that a product beyond the range of `__half` may still give a result within it.
__device__ __half multiply_add(__half a, __half x, __half y) {
  return __float2half(__half2float(a) * __half2float(x) + __half2float(y));
}

}  // namespace

/// Each thread takes one pack. `out` may be `x` or `y`.
template <class T>
__global__ void axpy(T a, const T* x, const T* y, T* out, std::size_t n) {
  const std::size_t i = Pack<T>::size * thread_in_grid();
  if (i >= n) return;
  const Pack<T> xs = load_pack(x, i, n);
  Pack<T> ys = load_pack(y, i, n);
  for (int lane = 0; lane < Pack<T>::size; ++lane) {
    ys.lanes[lane] = multiply_add(a, xs.lanes[lane], ys.lanes[lane]);
  }
  store_pack(out, i, n, ys);
}

template <class T>
__global__ void dot(const T* x, const T* y, T* result, T* partials, unsigned* finished,
                    std::size_t n) {
  constexpr int width = Pack<T>::size;
  T total = 0;
  for (std::size_t i = width * thread_in_grid(); i < n; i += width * threads_in_grid()) {
    const Pack<T> xs = load_pack(x, i, n);
    const Pack<T> ys = load_pack(y, i, n);
    for (int lane = 0; lane < width; ++lane) total += xs.lanes[lane] * ys.lanes[lane];
  }
  fold_grid(total, Add(), T(0), result, partials, finished);
}
