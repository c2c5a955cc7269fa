#pragma once

// The launch that this thread of the operating system is working on.

#include <csetjmp>
#include <cstddef>
#include <cstdint>

#include "kerndock/abi/cpu.h"
#include "kerndock/cpu/indices.hpp"

namespace kerndock_cpu {

/// Runs `count` threads along x from `first` on, in the row that the other indices give.
using Row = void(const void* const* arguments, unsigned first, unsigned count);

struct Running {
  Row* row;
  std::int32_t status;  ///< What the kernel returns if it leaves through `escape`.
  std::jmp_buf escape;
};
static thread_local Running* running;
static thread_local const kerndock_cpu_launch* current_launch;

/// Whether the runtime has taken over the current block's threads. The compiler can see that a
/// kernel which never waits leaves this alone, so it costs that kernel's loop nothing.
static thread_local bool scheduled;

inline unsigned threads_in_block() { return blockDim.x * blockDim.y * blockDim.z; }
inline unsigned thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline std::uint64_t block_in_grid() {
  return blockIdx.x + gridDim.x * (blockIdx.y + std::uint64_t{gridDim.y} * blockIdx.z);
}
inline unsigned lane_in_warp() { return thread_in_block() % warpSize; }

/// A `kerndock_cpu_thread`.
static void run_thread(std::uint32_t thread) {
  const unsigned row = thread / blockDim.x;
  threadIdx.y = row % blockDim.y;
  threadIdx.z = row / blockDim.y;
  running->row(current_launch->arguments, thread % blockDim.x, 1);
}

/// Tells `kerndock check`, if it is watching.
inline void note(std::uint32_t kind, const volatile void* address = nullptr,
                 std::size_t bytes = 0) {
  const kerndock_cpu_launch* launch = current_launch;
  if (__builtin_expect((launch->flags & KERNDOCK_CPU_WATCHED) != 0, 0)) {
    launch->note(launch, kind, const_cast<void*>(address), bytes);
  }
}

}  // namespace kerndock_cpu
