// Stands in for the toolkit's header, on the CPU, where a copy is done at once.
#pragma once

#include <cstddef>
#include <cstring>

#include "kerndock/cpu/toolkit/cooperative_groups.h"

namespace cooperative_groups {

template <class Group>
void memcpy_async(const Group& group, void* target, const void* source, std::size_t bytes) {
  if (group.thread_rank() == 0) std::memcpy(target, source, bytes);
}
template <class Group, class T>
void memcpy_async(const Group& group, T* target, std::size_t room, const T* source,
                  std::size_t count) {
  memcpy_async(group, target, source, (room < count ? room : count) * sizeof(T));
}

template <class Group>
void wait(const Group& group) {
  group.sync();
}
template <unsigned Stages, class Group>
void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
