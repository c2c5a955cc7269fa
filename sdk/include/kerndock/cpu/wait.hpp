#pragma once

// How one thread waits for others, and the barriers of a block.

#include <csetjmp>
#include <cstdint>
#include <ctime>

#include "kerndock/cpu/running.hpp"

namespace kerndock_cpu {

/// Lets the block's other threads run, by the `call` to the runtime. Returns its result.
template <class Call>
std::int32_t give_way(const Call& call) {
  const uint3 self = threadIdx;
  scheduled = true;
  const std::int32_t result = call(current_launch);
  if (result < 0) std::longjmp(running->escape, 1);
  threadIdx = self;
  return result;
}

/// Returns a mask of the lanes that came. kerndock/abi/cpu.h has the rules.
inline unsigned wait(std::uint32_t kind, const char* name, std::uint64_t key = 0,
                     std::uint64_t value = 0, std::uint64_t* lanes = nullptr) {
  kerndock_cpu_wait request{sizeof request, kind, thread_in_block(), 0, block_in_grid(), key, value,
                            lanes,          name};
  give_way([&](const kerndock_cpu_launch* launch) {
    return launch->wait(launch, run_thread, &request);
  });
  return request.present;
}

struct Tally {
  int threads;
  int votes;
};

inline Tally meet_block(bool vote) {
  const std::int32_t result = give_way([&](const kerndock_cpu_launch* launch) {
    return launch->barrier(launch, run_thread, thread_in_block(), vote ? 1 : 0);
  });
  return {result & 0xffff, result >> 16};
}

static thread_local unsigned impatience;

/// For wherever a thread may be spinning on another of its block, which can't run until this one
/// lets it. The first pause costs the block a stack for each thread, so it is put off for longer.
inline void grow_impatient() {
  impatience += scheduled ? 64 : 1;
  if (impatience < 4096) return;
  impatience = 0;
  wait(KERNDOCK_WAIT_TURN, "a loop");
}

/// The builder may put it in a lambda that is evaluated at compile time.
constexpr void spin() {
  if (!__builtin_is_constant_evaluated()) grow_impatient();
}

/// Code that shares `volatile` memory within a warp counts on its lanes running in step. The
/// builder puts these around each such store, so that all lanes read, and then all write.
inline void keep_step(unsigned place, std::uint64_t line = __builtin_LINE()) {
  note(KERNDOCK_NOTE_ORDER);
  wait(KERNDOCK_WAIT_PLACE, "a volatile store", line << 32 | place);
}
template <class T>
T in_step(unsigned place, T value, std::uint64_t line = __builtin_LINE()) {
  keep_step(place, line);
  return value;
}

}  // namespace kerndock_cpu

inline void __syncthreads() { kerndock_cpu::meet_block(false); }
inline int __syncthreads_count(int predicate) {
  return kerndock_cpu::meet_block(predicate != 0).votes;
}
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0 ? 1 : 0; }
inline int __syncthreads_and(int predicate) {
  const kerndock_cpu::Tally tally = kerndock_cpu::meet_block(predicate != 0);
  return tally.votes == tally.threads ? 1 : 0;
}

inline void __nanosleep(unsigned /*nanoseconds*/) { kerndock_cpu::spin(); }

/// In nanoseconds, where a GPU's is in cycles.
inline long long clock64() {
  std::timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}
