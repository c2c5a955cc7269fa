#pragma once

// One 16-byte access is what reaches the memory's full speed. These make one where the address and
// the array's end allow it, so that a kernel is written once for every length and alignment.

#include <cstddef>
#include <cstdint>

template <class T>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(T);
  T lanes[size];
};

template <class T>
__device__ bool starts_whole_pack(const T* array, std::size_t i, std::size_t n) {
  return i + Pack<T>::size <= n && reinterpret_cast<std::uintptr_t>(array + i) % 16 == 0;
}

/// The elements from `i` on, of an array of `n`. Lanes past its end hold `padding`.
template <class T>
__device__ Pack<T> load_pack(const T* array, std::size_t i, std::size_t n, T padding = T()) {
  if (starts_whole_pack(array, i, n)) return *reinterpret_cast<const Pack<T>*>(array + i);
  Pack<T> pack;
  for (int lane = 0; lane < Pack<T>::size; ++lane) {
    pack.lanes[lane] = i + lane < n ? array[i + lane] : padding;
  }
  return pack;
}

/// Writes the elements from `i` on, of an array of `n`. Lanes past its end are dropped.
template <class T>
__device__ void store_pack(T* array, std::size_t i, std::size_t n, const Pack<T>& pack) {
  if (starts_whole_pack(array, i, n)) {
    *reinterpret_cast<Pack<T>*>(array + i) = pack;
    return;
  }
  for (int lane = 0; lane < Pack<T>::size; ++lane) {
    if (i + lane < n) array[i + lane] = pack.lanes[lane];
  }
}
