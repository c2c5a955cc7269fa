#pragma once

// A thread's share of a run of elements, which the threads along a block's x take between them.
//
// A kernel is written once, over functions from a place in the share to a float. It then runs on a
// `Held` share where it can, which reaches the memory's full speed, and on a `Streamed` one
// elsewhere.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "code_size.cuh"
#include "numbers.cuh"

/// A pack is the 16 bytes of one access.
template <class T>
constexpr int pack_lanes = 16 / sizeof(T);

template <class T, class... Elements>
__device__ bool are_whole_packs(std::size_t count, const Elements*... runs) {
  return count % pack_lanes<T> == 0 && (reinterpret_cast<std::uintptr_t>(runs) | ...) % 16 == 0;
}

/// `Count` elements, in registers.
template <class T, int Count>
struct Registers {
  static constexpr int per_word = 4 / sizeof(T);
  unsigned words[Count / per_word] = {};

  __device__ float operator()(int i) const {
    return Word<T>::get(words[i / per_word], i % per_word);
  }
};

/// Up to `Packs` packs. Each is read once, and kept in registers.
template <class T, int Packs>
struct Held {
  static constexpr int lanes = pack_lanes<T>;

  unsigned count;

  template <class Element>
  __device__ auto read(const Element* run) const {
    constexpr int loads = sizeof(Element) / sizeof(T);
    Registers<Element, Packs * lanes> values;
    for_each_pack([&](int pack, unsigned place) {
      UNROLLED_ON_GPU
      for (int load = 0; load < loads; ++load) {
        const uint4 loaded = reinterpret_cast<const uint4*>(run)[place * loads + load];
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
      UNROLLED_ON_GPU
      for (int lane = 0; lane < lanes; ++lane) visit(pack * lanes + lane);
    });
  }

  template <class Value>
  __device__ void write(T* run, const Value& value) const {
    for_each_pack([&](int pack, unsigned place) {
      float values[lanes];
      UNROLLED_ON_GPU
      for (int lane = 0; lane < lanes; ++lane) values[lane] = value(pack * lanes + lane);
      const auto word = [&](int i) { return Word<T>::of(values + i * lanes / 4); };
      reinterpret_cast<uint4*>(run)[place] = make_uint4(word(0), word(1), word(2), word(3));
    });
  }

 private:
  /// Gives each pack's number in the share, and its place among those of the run.
  template <class Visit>
  __device__ void for_each_pack(const Visit& visit) const {
    UNROLLED_ON_GPU
    for (int pack = 0; pack < Packs; ++pack) {
      const unsigned place = pack * blockDim.x + threadIdx.x;
      if (place < count / lanes) visit(pack, place);
    }
  }
};

/// Goes in fours with no test between them, so that their loads can be under way at once.
template <class Visit>
__device__ void for_each_index(std::size_t i, std::size_t end, unsigned step, const Visit& visit) {
#pragma unroll 1
  for (; i + 3 * step < end; i += 4 * step) {
    UNROLLED_ON_GPU
    for (unsigned turn = 0; turn < 4; ++turn) visit(i + turn * step);
  }
#pragma unroll 1
  for (; i < end; i += step) visit(i);
}

/// Any number of elements, at any address. Each use of one reads it again, mostly from a cache.
template <class T>
struct Streamed {
  std::size_t count;

  template <class Element>
  __device__ auto read(const Element* run) const {
    return [run](std::size_t i) { return widen(run[i]); };
  }

  template <class Value>
  __device__ Value keep(const Value& value) const {
    return value;
  }

  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
    for_each_index(threadIdx.x, count, blockDim.x, visit);
  }

  template <class Value>
  __device__ void write(T* run, const Value& value) const {
    for_each([&](std::size_t i) { run[i] = narrow<T>(value(i)); });
  }
};

/// Gives a function that calls its argument with this thread's share of `count` elements. That may
/// read and write `runs`, or what lies a whole number of packs further on.
template <class T, int Packs, class... Elements>
__device__ auto with_share(std::size_t count, const Elements*... runs) {
  const bool is_held =
      are_whole_packs<T>(count, runs...) && count <= Packs * pack_lanes<T> * blockDim.x;
  return [=](const auto& work) {
    if (is_held) {
      work(Held<T, Packs>{static_cast<unsigned>(count)});
    } else {
      work(Streamed<T>{count});
    }
  };
}
