#pragma once

// Runs a kernel's blocks on the calling thread. The loop is compiled along with the kernel, so that
// the kernel is inlined into it and can be vectorised.

#include <climits>
#include <cstdint>

#include "kerndock/abi/cpu.h"
#include "kerndock/cpu/failure.hpp"
#include "kerndock/cpu/indices.hpp"
#include "kerndock/glue/arguments.hpp"

namespace kerndock_glue {
struct Unresolved;
}

namespace kerndock_cpu {

/// One row of a block's threads, in a grid of fewer than 2^31 threads along x. Counting in the
/// signed global index lets the compiler see that the kernel's own `int i` steps by one.
template <auto Kernel, class... Parameters>
[[gnu::flatten]] static void run_row(Parameters... arguments) {
  const unsigned base = blockIdx.x * blockDim.x;
  const int end = static_cast<int>(base + blockDim.x);
  for (int index = static_cast<int>(base); index < end; ++index) {
    threadIdx.x = static_cast<unsigned>(index) - base;
    Kernel(arguments...);
  }
}

/// The same, in a grid of any size.
template <auto Kernel, class... Parameters>
static void run_far_row(Parameters... arguments) {
  for (unsigned x = 0; x < blockDim.x; ++x) {
    threadIdx.x = x;
    Kernel(arguments...);
  }
}

template <auto Kernel, class... Parameters>
static void run_block(const Parameters&... arguments) {
  const bool near = std::uint64_t{gridDim.x} * blockDim.x <= INT_MAX;
  for (unsigned z = 0; z < blockDim.z; ++z) {
    for (unsigned y = 0; y < blockDim.y; ++y) {
      threadIdx.y = y;
      threadIdx.z = z;
      near ? run_row<Kernel>(arguments...) : run_far_row<Kernel>(arguments...);
    }
  }
}

static void step_to_next_block() {
  if (++blockIdx.x < gridDim.x) return;
  blockIdx.x = 0;
  if (++blockIdx.y < gridDim.y) return;
  blockIdx.y = 0;
  ++blockIdx.z;
}

/// Not inlined, because the compiler optimises little in a function that calls setjmp.
template <auto Kernel, class... Parameters>
[[gnu::noinline]] static void run_blocks(const kerndock_cpu_launch* launch, std::uint64_t first,
                                         std::uint64_t count) {
  gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]};
  blockDim = {launch->block[0], launch->block[1], launch->block[2]};
  blockIdx = {static_cast<unsigned>(first % gridDim.x),
              static_cast<unsigned>(first / gridDim.x % gridDim.y),
              static_cast<unsigned>(first / gridDim.x / gridDim.y)};
  kerndock_glue::with_arguments<Parameters...>(launch->arguments, [&](const auto&... arguments) {
    for (std::uint64_t done = 0; done < count; ++done, step_to_next_block()) {
      run_block<Kernel>(arguments...);
    }
  });
}

/// The body of a `kerndock_cpu_kernel`.
template <auto Kernel, class... Parameters>
static std::int32_t run(void (* /*kernel*/)(Parameters...), const kerndock_cpu_launch* launch,
                        std::uint64_t first, std::uint64_t count) {
  Running this_launch{launch, {}};
  running = &this_launch;
  if (setjmp(this_launch.escape) != 0) return 1;
  run_blocks<Kernel, Parameters...>(launch, first, count);
  return 0;
}

/// Lets the glue compile where no kernel was picked. The builder lists no such entry.
template <auto Kernel>
static std::int32_t run(kerndock_glue::Unresolved* /*kernel*/,
                        const kerndock_cpu_launch* /*launch*/, std::uint64_t /*first*/,
                        std::uint64_t /*count*/) {
  return 1;
}

}  // namespace kerndock_cpu
