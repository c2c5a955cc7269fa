// Kernels that reduce an array to one value, or to a histogram.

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

/// Calls `count` with the bin of each of this thread's elements that lies in [low, high).
template <class T, class Count>
__device__ void for_each_bin(const T* x, std::size_t n, double low, double high, std::size_t bins,
                             Count count) {
  const auto bin_count = static_cast<double>(bins);
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    const double value = x[i];
    if (!(value >= low && value < high)) continue;
    // Dividing last keeps whole numbers on the right side of a bin's edge. Rounding may still carry
    // a value just under `high` past the last bin.
    const double place = (value - low) * bin_count / (high - low);
    count(place < bin_count ? static_cast<std::size_t>(place) : bins - 1);
  }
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

/// `counts` starts at zero. No block may be given 2^32 elements or more.
template <class T>
__global__ void histogram(const T* x, double low, double high, unsigned long long* counts,
                          std::size_t n, std::size_t bins) {
  // Threads contend for few bins, so each block counts those by itself first.
  constexpr std::size_t few = 4096;
  __shared__ unsigned own[few];
  if (bins > few) {
    for_each_bin(x, n, low, high, bins, [&](std::size_t bin) { atomicAdd(counts + bin, 1ULL); });
    return;
  }

  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for_each_bin(x, n, low, high, bins, [&](std::size_t bin) { atomicAdd(own + bin, 1U); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    if (own[bin] != 0) atomicAdd(counts + bin, static_cast<unsigned long long>(own[bin]));
  }
}
