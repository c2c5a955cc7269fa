// How many values lie in each equal part of a range.

#include <cstddef>
#include <cstdint>

#include "fold.cuh"
#include "pack.cuh"

namespace {

using Count = unsigned long long;

/// Threads contend for this few bins, so each block counts those by itself first.
constexpr unsigned few = 4096;

/// The equal parts of [low, high).
class Bins {
 public:
  __device__ Bins(double low, double high, std::size_t count)
      : low_(low),
        high_(high),
        span_(high - low),
        inverse_((1 + 0x1p-40) / span_),
        nearly_span_((1 - 0x1p-20) * span_),
        count_(static_cast<double>(count)),
        last_(count - 1) {}

  __device__ bool hold(double value) const { return value >= low_ && value < high_; }

  /// This defines the bin of a value that they hold. Dividing last keeps whole numbers on the right
  /// side of an edge. Rounding may still carry a value just under `high` past the last bin.
  __device__ std::size_t by_division(double value) const {
    const double place = (value - low_) * count_ / span_;
    return place < count_ ? static_cast<std::size_t>(place) : last_;
  }

  /// The same bin, of no more than `few`; or `few` itself for a value that they don't hold.
  ///
  /// A division for each value would be slower than the memory, so this guesses the quotient, and
  /// lets the remainder prove it. The proof fails only out of range, if something overflows, or
  /// just under an edge, where the division might round up.
  __device__ unsigned by_guess(double value) const {
    const double scaled = (value - low_) * count_;
    const unsigned guess = min(__double2uint_rz(scaled * inverse_), static_cast<unsigned>(last_));
    const double remainder = fma(-static_cast<double>(guess), span_, scaled);
    if (remainder >= 0 && remainder < nearly_span_) return guess;
    return hold(value) ? static_cast<unsigned>(by_division(value)) : few;
  }

  __device__ std::size_t size() const { return last_ + 1; }

 private:
  double low_;
  double high_;
  double span_;
  double inverse_;  // A little high, so that a value on an edge isn't guessed to be under it.
  double nearly_span_;
  double count_;
  std::size_t last_;
};

/// Calls `visit` with each of this thread's elements. Their order doesn't matter, so wherever the
/// array starts, its body is read in whole cache lines: from four stretches at once, which keeps
/// enough reads in flight.
template <class T, class Visit>
__device__ void for_each_element(const T* x, std::size_t n, Visit visit) {
  constexpr int stretches = 4;
  constexpr std::size_t line = 128 / sizeof(T);
  const std::size_t to_line = -reinterpret_cast<std::uintptr_t>(x) / sizeof(T) % line;
  const std::size_t head = to_line < n ? to_line : n;
  const std::size_t stretch = (n - head) / stretches / line * line;
  const std::size_t body = stretches * stretch;

  constexpr int width = Pack<T>::size;
#pragma unroll 1
  for (std::size_t i = width * thread_in_grid(); i < stretch; i += width * threads_in_grid()) {
    Pack<T> packs[stretches];
    for (int j = 0; j < stretches; ++j) {
      packs[j] = *reinterpret_cast<const Pack<T>*>(x + head + j * stretch + i);
    }
#pragma unroll
    for (const Pack<T>& pack : packs) {
#pragma unroll
      for (const T element : pack.lanes) visit(element);
    }
  }
#pragma unroll 1
  for (std::size_t i = thread_in_grid(); i < n - body; i += threads_in_grid()) {
    visit(x[i < head ? i : i + body]);
  }
}

template <class T>
__device__ void count_in_few_bins(const T* x, std::size_t n, const Bins& bins, Count* counts) {
  __shared__ unsigned own[few + 1];  // The last takes what is out of range, and is dropped.
  for (unsigned bin = threadIdx.x; bin < bins.size(); bin += blockDim.x) own[bin] = 0;
  __syncthreads();
  for_each_element(x, n, [&](double value) { atomicAdd(own + bins.by_guess(value), 1U); });
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < bins.size(); bin += blockDim.x) {
    if (own[bin] != 0) atomicAdd(counts + bin, Count{own[bin]});
  }
}

/// Here the atomics take the time, and neither the reads nor the divisions.
template <class T>
__device__ void count_in_many_bins(const T* x, std::size_t n, const Bins& bins, Count* counts) {
  for (std::size_t i = thread_in_grid(); i < n; i += threads_in_grid()) {
    if (bins.hold(x[i])) atomicAdd(counts + bins.by_division(x[i]), Count{1});
  }
}

/// A block counts each of the 256 values, and only then asks which bins they are in.
__device__ void count_bytes(const std::uint8_t* x, std::size_t n, const Bins& bins, Count* counts) {
  // Lanes that use different copies never want the same bank of shared memory.
  constexpr unsigned values = 256;
  constexpr unsigned copies = 16;
  __shared__ unsigned own[values * copies];
  for (unsigned i = threadIdx.x; i < values * copies; i += blockDim.x) own[i] = 0;
  __syncthreads();
  unsigned* copy = own + threadIdx.x % copies;
  for_each_element(x, n, [&](unsigned value) { atomicAdd(copy + value * copies, 1U); });
  __syncthreads();
  for (unsigned value = threadIdx.x; value < values; value += blockDim.x) {
    Count total = 0;
    for (unsigned i = 0; i < copies; ++i) total += own[value * copies + (value + i) % copies];
    if (total != 0 && bins.hold(value)) atomicAdd(counts + bins.by_division(value), total);
  }
}

}  // namespace

/// `counts` starts at zero. No block may be given 2^32 elements or more.
template <class T>
__global__ void __launch_bounds__(512, 2)
    histogram(const T* x, double low, double high, unsigned long long* counts, std::size_t n,
              std::size_t bins) {
  const Bins parts(low, high, bins);
  if constexpr (sizeof(T) == 1) {
    count_bytes(x, n, parts, counts);
  } else if (bins <= few) {
    count_in_few_bins(x, n, parts, counts);
  } else {
    count_in_many_bins(x, n, parts, counts);
  }
}
