// Stands in for the toolkit's header, on the CPU.
#pragma once

#include "kerndock/cpu/toolkit/cooperative_groups.h"

namespace cooperative_groups {

#define KERNDOCK_OPERATION(name, result)            \
  template <class T>                                \
  struct name {                                     \
    T operator()(T a, T b) const { return result; } \
  };

KERNDOCK_OPERATION(plus, a + b)
KERNDOCK_OPERATION(less, b < a ? b : a)
KERNDOCK_OPERATION(greater, a < b ? b : a)
KERNDOCK_OPERATION(bit_and, (a & b))
KERNDOCK_OPERATION(bit_or, a | b)
KERNDOCK_OPERATION(bit_xor, a ^ b)

#undef KERNDOCK_OPERATION

template <class T, class Operation = plus<T>>
T inclusive_scan(const kerndock_cpu::LaneGroup& group, T value, Operation operation = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const T earlier = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = operation(value, earlier);
  }
  return value;
}

template <class T, class Operation = plus<T>>
T exclusive_scan(const kerndock_cpu::LaneGroup& group, T value, Operation operation = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

}  // namespace cooperative_groups
