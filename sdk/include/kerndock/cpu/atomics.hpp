#pragma once

// CUDA's atomic functions. Blocks run on many cores at once, so these are really atomic.

#include <type_traits>

#include "kerndock/cpu/vectors.hpp"
#include "kerndock/cpu/wait.hpp"

namespace kerndock_cpu {

/// Keeps a parameter out of deduction, so that `atomicAdd(floats, 1)` converts the 1.
template <class T>
using Operand = typename std::remove_cv<T>::type;

/// For the atomics and fences that locks and flags are made of.
inline void may_be_waiting() {
  note(KERNDOCK_NOTE_ORDER);
  spin();
}

/// Adding 0 is how CUDA code reads a flag that another thread will set.
template <class T>
void spin_if_reading(T operand) {
  if constexpr (std::is_integral_v<T>) {
    if (operand == 0) spin();
  }
}

/// Replaces the value at `address` with `change(value)`, and returns the old one.
template <class T, class Change>
T update(T* address, const Change& change) {
  T old;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  for (T next = change(old); !__atomic_compare_exchange(address, &old, &next, true,
                                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);) {
    next = change(old);
  }
  return old;
}

template <class T>
T fetch_add(T* address, T value) {
  if constexpr (std::is_integral_v<T>) {
    return __atomic_fetch_add(address, value, __ATOMIC_ACQ_REL);
  } else if constexpr (std::is_same_v<T, float2>) {
    return {fetch_add(&address->x, value.x), fetch_add(&address->y, value.y)};
  } else if constexpr (std::is_same_v<T, float4>) {
    return {fetch_add(&address->x, value.x), fetch_add(&address->y, value.y),
            fetch_add(&address->z, value.z), fetch_add(&address->w, value.w)};
  } else {
    return update(address, [&](T old) { return old + value; });
  }
}

template <class T>
T compare_and_swap(T* address, T expected, T value) {
  __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  return expected;
}

}  // namespace kerndock_cpu

// Each is a template, so a file's own `atomicMax(float*, float)` is preferred and doesn't clash.
#define KERNDOCK_ATOMIC(name, first, result)                      \
  template <class T>                                              \
  T name(T* address, kerndock_cpu::Operand<T> value) {            \
    first;                                                        \
    kerndock_cpu::note(KERNDOCK_NOTE_ATOMIC, address, sizeof(T)); \
    return result;                                                \
  }
#define KERNDOCK_ATOMIC_FETCH(name, result) \
  KERNDOCK_ATOMIC(name, kerndock_cpu::spin_if_reading(value), result)
#define KERNDOCK_ATOMIC_UPDATE(name, first, next)                                               \
  KERNDOCK_ATOMIC(name, first, kerndock_cpu::update(address, [&]([[maybe_unused]] T old) -> T { \
                    return next;                                                                \
                  }))

#define KERNDOCK_ATOMICS(scope)                                                                 \
  KERNDOCK_ATOMIC_FETCH(atomicAdd##scope, kerndock_cpu::fetch_add(address, value))              \
  KERNDOCK_ATOMIC_FETCH(atomicSub##scope, __atomic_fetch_sub(address, value, __ATOMIC_ACQ_REL)) \
  KERNDOCK_ATOMIC_FETCH(atomicAnd##scope, __atomic_fetch_and(address, value, __ATOMIC_ACQ_REL)) \
  KERNDOCK_ATOMIC_FETCH(atomicOr##scope, __atomic_fetch_or(address, value, __ATOMIC_ACQ_REL))   \
  KERNDOCK_ATOMIC_FETCH(atomicXor##scope, __atomic_fetch_xor(address, value, __ATOMIC_ACQ_REL)) \
  KERNDOCK_ATOMIC_UPDATE(atomicExch##scope, kerndock_cpu::may_be_waiting(), value)              \
  KERNDOCK_ATOMIC_UPDATE(atomicMin##scope, , value < old ? value : old)                         \
  KERNDOCK_ATOMIC_UPDATE(atomicMax##scope, kerndock_cpu::spin_if_reading(value),                \
                         value > old ? value : old)                                             \
  KERNDOCK_ATOMIC_UPDATE(atomicInc##scope, , old >= value ? 0 : old + 1)                        \
  KERNDOCK_ATOMIC_UPDATE(atomicDec##scope, , old == 0 || old > value ? value : old - 1)         \
  template <class T>                                                                            \
  T atomicCAS##scope(T* address, kerndock_cpu::Operand<T> expected,                             \
                     kerndock_cpu::Operand<T> value) {                                          \
    kerndock_cpu::may_be_waiting();                                                             \
    return kerndock_cpu::compare_and_swap(address, expected, value);                            \
  }

KERNDOCK_ATOMICS()
KERNDOCK_ATOMICS(_block)
KERNDOCK_ATOMICS(_system)

#undef KERNDOCK_ATOMICS
#undef KERNDOCK_ATOMIC_UPDATE
#undef KERNDOCK_ATOMIC_FETCH
#undef KERNDOCK_ATOMIC

inline void __threadfence() {
  kerndock_cpu::may_be_waiting();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
inline void __threadfence_system() { __threadfence(); }
/// A block's threads all run on one core.
inline void __threadfence_block() {
  kerndock_cpu::may_be_waiting();
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
