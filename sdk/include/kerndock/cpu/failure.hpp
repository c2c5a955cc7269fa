#pragma once

// A kernel that traps, or fails an `assert`, ends its launch with an error. The host goes on.

#include <array>
#include <csetjmp>
#include <cstdio>

#include "kerndock/abi/cpu.h"
#include "kerndock/cpu/indices.hpp"

namespace kerndock_cpu {

/// The launch that this thread is working on, and the way back out of it.
struct Running {
  const kerndock_cpu_launch* launch;
  std::jmp_buf escape;
};
static thread_local Running* running;

[[noreturn, gnu::cold, gnu::noinline]] static void fail(const char* what) {
  std::array<char, 1024> message{};
  std::snprintf(message.data(), message.size(), "block (%u, %u, %u), thread (%u, %u, %u): %.900s",
                blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z, what);
  running->launch->fail(running->launch, message.data());
  std::longjmp(running->escape, 1);
}

/// Emptied host functions call this. Nothing defines it, so if device code can reach one of them,
/// the file doesn't link.
[[noreturn]] void device_code_calls_a_host_function();

}  // namespace kerndock_cpu

[[noreturn, maybe_unused]] static void __trap() { kerndock_cpu::fail("the kernel trapped"); }

// glibc's `assert` calls this, whenever and however often its header is included.
#define __assert_fail kerndock_assert_fail
extern "C" [[noreturn]] inline void kerndock_assert_fail(const char* condition, const char* file,
                                                         unsigned line,
                                                         const char* /*function*/) noexcept {
  std::array<char, 900> what{};
  std::snprintf(what.data(), what.size(), "assert(%s) failed, at %s:%u", condition, file, line);
  kerndock_cpu::fail(what.data());
}
