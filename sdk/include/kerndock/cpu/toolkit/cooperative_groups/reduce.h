// Stands in for the toolkit's header, on the CPU.
#pragma once

#include "kerndock/cpu/toolkit/cooperative_groups/scan.h"

namespace cooperative_groups {

template <class T, class Operation>
T reduce(const kerndock_cpu::LaneGroup& group, T value, Operation operation) {
  const unsigned last = group.count_present() - 1;
  return group.shfl(inclusive_scan(group, value, operation), last);
}

}  // namespace cooperative_groups
