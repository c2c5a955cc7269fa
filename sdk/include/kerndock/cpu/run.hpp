#pragma once

// Runs a kernel's blocks on the calling thread. The loop over a row of threads is compiled along
// with the kernel, so that the kernel is inlined into it and can be vectorised.

#include <climits>
#include <csetjmp>
#include <cstdint>

#include "kerndock/cpu/running.hpp"
#include "kerndock/glue/arguments.hpp"

namespace kerndock_glue {
struct Unresolved;
}

namespace kerndock_cpu {

/// Counting in the signed global index lets the compiler see that the kernel's own `int i` steps by
/// one. The caller keeps that index from passing INT_MAX.
template <auto Kernel, class... Parameters>
inline void run_threads(const void* const* values, unsigned first, unsigned count) {
  kerndock_glue::with_arguments<Parameters...>(values, [=](Parameters... arguments) {
    const unsigned base = blockIdx.x * blockDim.x;
    const int start = static_cast<int>(base + first);
    const bool was_scheduled = scheduled;
    for (int step = 0; step < static_cast<int>(count); ++step) {
      threadIdx.x = static_cast<unsigned>(start + step) - base;
      Kernel(arguments...);
      if (scheduled != was_scheduled) break;
    }
  });
}

/// A `Row`, for any processor.
template <auto Kernel, class... Parameters>
[[gnu::flatten]] static void run_row(const void* const* values, unsigned first, unsigned count) {
  run_threads<Kernel, Parameters...>(values, first, count);
}

#ifdef __x86_64__
/// The same, for one with KERNDOCK_CPU_X86_64_V3.
template <auto Kernel, class... Parameters>
[[gnu::flatten, gnu::target("avx2,fma,f16c,bmi,bmi2,lzcnt,popcnt")]] static void run_wide_row(
    const void* const* values, unsigned first, unsigned count) {
  run_threads<Kernel, Parameters...>(values, first, count);
}
#endif

/// Runs a block's threads one after another, until one of them waits.
static void start_block(Row* row, const void* const* values) {
  const unsigned to_wrap = INT_MAX - (blockIdx.x * blockDim.x & INT_MAX) + 1;
  const unsigned before = to_wrap < blockDim.x ? to_wrap : blockDim.x;
  for (unsigned z = 0; z < blockDim.z && !scheduled; ++z) {
    for (unsigned y = 0; y < blockDim.y && !scheduled; ++y) {
      threadIdx.y = y;
      threadIdx.z = z;
      row(values, 0, before);
      if (before != blockDim.x && !scheduled) row(values, before, blockDim.x - before);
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
[[gnu::noinline]] static bool run_blocks(const kerndock_cpu_launch* launch, Row* row,
                                         std::uint64_t first, std::uint64_t count) {
  gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]};
  blockDim = {launch->block[0], launch->block[1], launch->block[2]};
  blockIdx = {static_cast<unsigned>(first % gridDim.x),
              static_cast<unsigned>(first / gridDim.x % gridDim.y),
              static_cast<unsigned>(first / gridDim.x / gridDim.y)};
  for (std::uint64_t done = 0; done < count; ++done, step_to_next_block()) {
    scheduled = (launch->flags & KERNDOCK_CPU_WATCHED) != 0;
    start_block(row, launch->arguments);
    if (scheduled && launch->finish_block(launch, run_thread) < 0) return false;
  }
  return true;
}

[[maybe_unused]] static std::int32_t run_launch(const kerndock_cpu_launch* launch, Row* row,
                                                std::uint64_t first, std::uint64_t count) {
  Running this_launch{row, KERNDOCK_CPU_FAILED, {}};
  running = &this_launch;
  current_launch = launch;
  if (setjmp(this_launch.escape) != 0) return running->status;
  return run_blocks(launch, row, first, count) ? KERNDOCK_CPU_DONE : running->status;
}

/// The body of a `kerndock_cpu_kernel`.
template <auto Kernel, class... Parameters>
static std::int32_t run(void (* /*kernel*/)(Parameters...), const kerndock_cpu_launch* launch,
                        std::uint64_t first, std::uint64_t count) {
  Row* row = run_row<Kernel, Parameters...>;
#ifdef __x86_64__
  if ((launch->flags & KERNDOCK_CPU_X86_64_V3) != 0) row = run_wide_row<Kernel, Parameters...>;
#endif
  return run_launch(launch, row, first, count);
}

/// Lets the glue compile where no kernel was picked. The builder lists no such entry.
template <auto Kernel>
static std::int32_t run(kerndock_glue::Unresolved* /*kernel*/,
                        const kerndock_cpu_launch* /*launch*/, std::uint64_t /*first*/,
                        std::uint64_t /*count*/) {
  return KERNDOCK_CPU_FAILED;
}

}  // namespace kerndock_cpu
