#pragma once

// A kernel that traps, or fails an `assert`, ends its launch with an error. The host goes on.

#include <array>
#include <csetjmp>
#include <cstdio>

#include "kerndock/cpu/running.hpp"

namespace kerndock_cpu {

[[noreturn, gnu::cold]] static void leave(std::int32_t status, const char* message) {
  running->status = status;
  current_launch->fail(current_launch, message);
  std::longjmp(running->escape, 1);
}

/// Ends the launch with a message that names the current thread. `pattern` is printf's.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] static void fail(std::int32_t status, const char* pattern,
                                                        Values... values) {
  std::array<char, 1024> message{};
  const int used = std::snprintf(message.data(), message.size(),
                                 "block (%u, %u, %u), thread (%u, %u, %u): ", blockIdx.x,
                                 blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
  std::snprintf(message.data() + used, message.size() - used, pattern, values...);
  leave(status, message.data());
}

[[noreturn]] inline void needs_a_gpu(const char* what) {
  fail(KERNDOCK_CPU_UNSUPPORTED, "%s is not supported on the CPU", what);
}

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_block(unsigned most_threads) {
  std::array<char, 128> message{};
  std::snprintf(message.data(), message.size(),
                "its block has %u threads, but the limit is %u for this kernel's launch bounds",
                threads_in_block(), most_threads);
  leave(KERNDOCK_CPU_BAD_LAUNCH, message.data());
}

/// The builder starts a kernel with this, and gives it the arguments of its `__launch_bounds__`.
inline void hold_to_bounds(unsigned most_threads, unsigned /*blocks*/ = 0,
                           unsigned /*cluster*/ = 0) {
  if (most_threads != 0 && threads_in_block() > most_threads) refuse_block(most_threads);
}

/// Emptied host functions call this. Nothing defines it, so if device code can reach one of them,
/// the file doesn't link.
[[noreturn]] void device_code_calls_a_host_function();

}  // namespace kerndock_cpu

[[noreturn]] inline void __trap() {
  kerndock_cpu::fail(KERNDOCK_CPU_FAILED, "%s", "the kernel trapped");
}
[[noreturn]] inline void __brkpt() { __trap(); }

// glibc's `assert` calls this, whenever and however often its header is included.
#define __assert_fail kerndock_assert_fail
extern "C" [[noreturn]] inline void kerndock_assert_fail(const char* condition, const char* file,
                                                         unsigned line,
                                                         const char* /*function*/) noexcept {
  kerndock_cpu::fail(KERNDOCK_CPU_FAILED, "assert(%.600s) failed, at %s:%u", condition, file, line);
}
