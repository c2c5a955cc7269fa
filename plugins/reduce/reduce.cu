// Kernels that reduce an array to one value.

#include <cstddef>

#include "fold.cuh"
#include "pack.cuh"

namespace {

// Only NaN differs from itself. These two pass it on, where fmin and fmax would drop it.
struct Lesser {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a < b || a != a ? a : b;
  }
};

struct Greater {
  template <class T>
  __device__ T operator()(T a, T b) const {
    return a > b || a != a ? a : b;
  }
};

template <class T, class Combine>
__device__ void fold_array(const T* x, std::size_t n, Combine combine, T neutral, T* result,
                           T* partials, unsigned* finished) {
  constexpr int width = Pack<T>::size;
  T value = neutral;
  for (std::size_t i = width * thread_in_grid(); i < n; i += width * threads_in_grid()) {
    const Pack<T> pack = load_pack(x, i, n, neutral);
    for (const T element : pack.lanes) value = combine(value, element);
  }
  fold_grid(value, combine, neutral, result, partials, finished);
}

}  // namespace

template <class T>
__global__ void sum(const T* x, T* result, T* partials, unsigned* finished, std::size_t n) {
  fold_array(x, n, Add(), T(0), result, partials, finished);
}

// An element may be counted twice without changing these two, so the first one serves as neutral.
template <class T>
__global__ void minimum(const T* x, T* result, T* partials, unsigned* finished, std::size_t n) {
  fold_array(x, n, Lesser(), x[0], result, partials, finished);
}

template <class T>
__global__ void maximum(const T* x, T* result, T* partials, unsigned* finished, std::size_t n) {
  fold_array(x, n, Greater(), x[0], result, partials, finished);
}
