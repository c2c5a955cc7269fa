#pragma once

// The functions by which a warp's lanes exchange values.

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kerndock/cpu/failure.hpp"
#include "kerndock/cpu/wait.hpp"

namespace kerndock_cpu {

/// What each lane in a mask brought to a meeting, which its constructor waits for.
template <class T>
class Lanes {
 public:
  // NOLINTNEXTLINE(*-member-init): the runtime fills the array
  Lanes(const char* name, unsigned mask, T value) {
    static_assert(sizeof(T) <= sizeof(std::uint64_t), "a warp exchanges at most 8 bytes at once");
    if ((mask >> lane_in_warp() & 1) == 0) {
      fail(KERNDOCK_CPU_FAILED, "%s has the mask 0x%08x, which leaves out its own lane, %u", name,
           mask, lane_in_warp());
    }
    std::memcpy(&own_, &value, sizeof value);
    present_ = wait(KERNDOCK_WAIT_LANES, name, mask, own_, bits_.data());
  }

  /// The mask, less the lanes that have returned or that the block doesn't have.
  [[nodiscard]] unsigned present() const { return present_; }

  T operator[](unsigned lane) const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bits_[lane], sizeof value);
    return value;
  }

  /// The lanes that brought the same bits as this one.
  [[nodiscard]] unsigned matching() const {
    unsigned mask = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane) mask |= (bits_[lane] == own_ ? 1U : 0) << lane;
    return mask & present_;
  }

  template <class Operation>
  T reduce(const Operation& operation) const {
    T total = (*this)[__builtin_ctz(present_)];
    for (unsigned rest = present_; (rest &= rest - 1) != 0;) {
      total = operation(total, (*this)[__builtin_ctz(rest)]);
    }
    return total;
  }

 private:
  std::array<std::uint64_t, warpSize> bits_;
  std::uint64_t own_ = 0;
  unsigned present_ = 0;
};

/// CUDA has no overloads for narrow integers, so they travel as an `int`.
template <class T>
using Exchanged = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), int, T>;

/// The first lane of this one's part of a warp that is cut into parts of `width`.
inline unsigned first_lane(const char* name, int width) {
  if (width < 1 || width > warpSize || (width & (width - 1)) != 0) {
    fail(KERNDOCK_CPU_FAILED, "%s has the width %d, which must be a power of two up to 32", name,
         width);
  }
  return lane_in_warp() & -width;
}

/// The value of lane `source`, or this lane's own if that one is out of reach.
template <class T>
Exchanged<T> shuffle(const char* name, unsigned mask, T value, unsigned source, bool in_reach) {
  return Lanes<Exchanged<T>>(name, mask, value)[in_reach ? source : lane_in_warp()];
}

inline unsigned ballot(const char* name, unsigned mask, bool predicate) {
  const Lanes<bool> lanes(name, mask, predicate);
  return predicate ? lanes.matching() : lanes.present() & ~lanes.matching();
}

/// Where it was called from tells one inlined copy of a function from another, as on a GPU.
[[gnu::noinline]] inline unsigned lanes_at(std::uint64_t line) {
  const auto code = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  return wait(KERNDOCK_WAIT_PLACE, "__activemask", line << 32 | (code & 0xffffffff));
}

}  // namespace kerndock_cpu

inline void __syncwarp(unsigned mask = 0xffffffff) { kerndock_cpu::Lanes("__syncwarp", mask, 0); }

inline unsigned __activemask(unsigned line = __builtin_LINE()) {
  return kerndock_cpu::lanes_at(line);
}

template <class T>
auto __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
  const unsigned source = kerndock_cpu::first_lane("__shfl_sync", width) + (lane & (width - 1));
  return kerndock_cpu::shuffle("__shfl_sync", mask, value, source, true);
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = kerndock_cpu::lane_in_warp();
  const bool in_reach = lane >= kerndock_cpu::first_lane("__shfl_up_sync", width) + delta % 32;
  return kerndock_cpu::shuffle("__shfl_up_sync", mask, value, lane - delta % 32, in_reach);
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned source = kerndock_cpu::lane_in_warp() + delta % 32;
  const bool in_reach = source < kerndock_cpu::first_lane("__shfl_down_sync", width) + width;
  return kerndock_cpu::shuffle("__shfl_down_sync", mask, value, source, in_reach);
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int flipped, int width = warpSize) {
  const unsigned source = kerndock_cpu::lane_in_warp() ^ (flipped & 31);
  const bool in_reach = source < kerndock_cpu::first_lane("__shfl_xor_sync", width) + width;
  return kerndock_cpu::shuffle("__shfl_xor_sync", mask, value, source, in_reach);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
  return kerndock_cpu::ballot("__ballot_sync", mask, predicate != 0);
}
inline int __any_sync(unsigned mask, int predicate) {
  return kerndock_cpu::ballot("__any_sync", mask, predicate != 0) != 0 ? 1 : 0;
}
inline int __all_sync(unsigned mask, int predicate) {
  return kerndock_cpu::ballot("__all_sync", mask, predicate == 0) == 0 ? 1 : 0;
}
inline int __uni_sync(unsigned mask, int predicate) {
  const kerndock_cpu::Lanes lanes("__uni_sync", mask, predicate != 0);
  return lanes.matching() == lanes.present() ? 1 : 0;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  return kerndock_cpu::Lanes("__match_any_sync", mask, value).matching();
}
template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
  const kerndock_cpu::Lanes lanes("__match_all_sync", mask, value);
  *all_match = lanes.matching() == lanes.present() ? 1 : 0;
  return *all_match != 0 ? lanes.present() : 0;
}

#define KERNDOCK_REDUCE(name, T, result)                                     \
  inline T __reduce_##name##_sync(unsigned mask, T value) {                  \
    const kerndock_cpu::Lanes lanes("__reduce_" #name "_sync", mask, value); \
    return lanes.reduce([](T a, T b) { return static_cast<T>(result); });    \
  }

KERNDOCK_REDUCE(add, int, 0U + a + b)
KERNDOCK_REDUCE(min, int, b < a ? b : a)
KERNDOCK_REDUCE(max, int, b > a ? b : a)
KERNDOCK_REDUCE(add, unsigned, a + b)
KERNDOCK_REDUCE(min, unsigned, b < a ? b : a)
KERNDOCK_REDUCE(max, unsigned, b > a ? b : a)
KERNDOCK_REDUCE(and, unsigned, (a & b))
KERNDOCK_REDUCE(or, unsigned, a | b)
KERNDOCK_REDUCE(xor, unsigned, a ^ b)

#undef KERNDOCK_REDUCE
