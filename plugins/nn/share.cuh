#pragma once

// A thread's share of a run of elements, which the threads along a block's x take between them.
//
// A kernel is written once, over functions from a place in the share to a float. It then runs on a
// `Held` share where it can, which reaches the memory's full speed, and on a `Streamed` one
// elsewhere.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

/// Converts the elements in a word of 32 bits. Kept as words, narrow ones need half the registers.
template <class T>
struct Word;

template <>
struct Word<float> {
  static __device__ float get(unsigned word, int) { return __uint_as_float(word); }
  static __device__ unsigned of(const float* values) { return __float_as_uint(values[0]); }
};

template <class Pair>
__device__ unsigned bits_of(Pair pair) {
  unsigned word;
  memcpy(&word, &pair, sizeof word);
  return word;
}

template <>
struct Word<__half> {
  static __device__ float get(unsigned word, int place) {
    return __half2float(__ushort_as_half(place == 0 ? word : word >> 16));
  }
  static __device__ unsigned of(const float* values) {
    return bits_of(__floats2half2_rn(values[0], values[1]));
  }
};

template <>
struct Word<__nv_bfloat16> {
  static __device__ float get(unsigned word, int place) {
    return __uint_as_float(place == 0 ? word << 16 : word & 0xffff0000);
  }
  static __device__ unsigned of(const float* values) {
    return bits_of(__floats2bfloat162_rn(values[0], values[1]));
  }
};

/// `Count` elements, in registers.
template <class T, int Count>
struct Registers {
  static constexpr int per_word = 4 / sizeof(T);
  unsigned words[Count / per_word] = {};

  __device__ float operator()(int i) const {
    return Word<T>::get(words[i / per_word], i % per_word);
  }
};

/// Up to `Packs` packs of 16 bytes of `T`. Each is read once, in one access, and kept in registers.
template <class T, int Packs>
struct Held {
  static constexpr int lanes = 16 / sizeof(T);

  unsigned count;

  template <class... Elements>
  static __device__ bool suits(std::size_t count, const Elements*... runs) {
    return count % lanes == 0 && count <= Packs * lanes * blockDim.x &&
           (reinterpret_cast<std::uintptr_t>(runs) | ...) % 16 == 0;
  }

  template <class Element>
  __device__ auto read(const Element* run) const {
    constexpr int loads = sizeof(Element) / sizeof(T);
    Registers<Element, Packs * lanes> values;
    for_each_pack([&](int pack, unsigned start) {
#pragma unroll
      for (int load = 0; load < loads; ++load) {
        const uint4 loaded = reinterpret_cast<const uint4*>(run + start)[load];
        memcpy(values.words + 4 * (pack * loads + load), &loaded, sizeof loaded);
      }
    });
    return values;
  }

  /// `value`, worked out just once if there is room to keep it.
  template <class Value>
  __device__ auto keep(const Value& value) const {
    Registers<float, Packs * lanes> values;
    for_each([&](int i) { values.words[i] = __float_as_uint(value(i)); });
    return values;
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
    for_each_pack([&](int pack, unsigned) {
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) visit(pack * lanes + lane);
    });
  }

  template <class Value>
  __device__ void write(T* run, const Value& value) const {
    for_each_pack([&](int pack, unsigned start) {
      float values[lanes];
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) values[lane] = value(pack * lanes + lane);
      const auto word = [&](int i) { return Word<T>::of(values + i * lanes / 4); };
      *reinterpret_cast<uint4*>(run + start) = make_uint4(word(0), word(1), word(2), word(3));
    });
  }

 private:
  template <class Visit>
  __device__ void for_each_pack(const Visit& visit) const {
#pragma unroll
    for (int pack = 0; pack < Packs; ++pack) {
      const unsigned start = (pack * blockDim.x + threadIdx.x) * lanes;
      if (start < count) visit(pack, start);
    }
  }
};

/// Any number of elements, at any address. Each use of one reads it again, mostly from a cache.
template <class T>
struct Streamed {
  std::size_t count;

  template <class Element>
  __device__ auto read(const Element* run) const {
    return [run](std::size_t i) { return static_cast<float>(run[i]); };
  }

  template <class Value>
  __device__ Value keep(const Value& value) const {
    return value;
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
#pragma unroll 1
    for (std::size_t i = threadIdx.x; i < count; i += blockDim.x) visit(i);
  }

  template <class Value>
  __device__ void write(T* run, const Value& value) const {
    for_each([&](std::size_t i) { run[i] = static_cast<T>(value(i)); });
  }
};

/// Gives a function that calls its argument with this thread's share of `count` elements. That may
/// read and write `runs`, or what lies a whole number of packs further on.
template <class T, int Packs, class... Elements>
__device__ auto with_share(std::size_t count, const Elements*... runs) {
  return [count, is_held = Held<T, Packs>::suits(count, runs...)](const auto& work) {
    if (is_held) {
      work(Held<T, Packs>{static_cast<unsigned>(count)});
    } else {
      work(Streamed<T>{count});
    }
  };
}
