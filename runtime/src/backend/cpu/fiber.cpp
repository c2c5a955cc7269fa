// All of the runtime's assembly, and what stands in for it on other processors. That is many times
// slower, since each switch asks the operating system for the signal mask.

#include "backend/cpu/fiber.hpp"

#include <ucontext.h>

#include <cstdint>
#include <new>

namespace kerndock::backend {
namespace {

Fiber* place_at_top(std::span<std::byte> stack, std::size_t bytes) {
  std::byte* address = stack.data() + stack.size() - bytes;
  return reinterpret_cast<Fiber*>(address - reinterpret_cast<std::uintptr_t>(address) % 64);
}

}  // namespace

#if defined(__x86_64__) && !defined(KERNDOCK_PORTABLE_FIBERS)

/// The registers that a call preserves, as they are pushed. Kernels can't change the rounding mode.
struct Fiber {
  void* r15;
  void* r14;
  void (*r13)(void*);
  void* r12;
  void* rbx;
  void* rbp;
  void (*resume)();
};

extern "C" void kerndock_enter_fiber();

// It ends with a jump, because a return would be predicted to go where the stopped fiber came from.
asm(R"(
  .pushsection .text
  .globl kerndock_switch_fiber
  .hidden kerndock_switch_fiber
  .type kerndock_switch_fiber, @function
  .p2align 5
kerndock_switch_fiber:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  mov %edx, %eax
  pop %rcx
  jmp *%rcx

kerndock_enter_fiber:
  .cfi_startproc
  .cfi_undefined rip
  and $-16, %rsp
  mov %r12, %rdi
  call *%r13
  .cfi_endproc
  .popsection
)");

Fiber* make_fiber(std::span<std::byte> stack, void (*entry)(void*), void* context) {
  return new (place_at_top(stack, sizeof(Fiber)))
      Fiber{nullptr, nullptr, entry, context, nullptr, nullptr, kerndock_enter_fiber};
}

#else

struct Fiber {
  ucontext_t registers;
  void (*entry)(void*);
  void* context;
  std::int32_t result;
};

namespace {

/// `makecontext` can pass only integers.
thread_local Fiber* resumed;

}  // namespace

Fiber* make_fiber(std::span<std::byte> stack, void (*entry)(void*), void* context) {
  auto* fiber = new (place_at_top(stack, sizeof(Fiber))) Fiber{{}, entry, context, 0};
  ::getcontext(&fiber->registers);
  fiber->registers.uc_stack.ss_sp = stack.data();
  fiber->registers.uc_stack.ss_size = reinterpret_cast<std::byte*>(fiber) - stack.data();
  ::makecontext(
      &fiber->registers, [] { resumed->entry(resumed->context); }, 0);
  return fiber;
}

extern "C" std::int32_t kerndock_switch_fiber(Fiber** stopped, Fiber* next,
                                              std::int32_t result) noexcept {
  Fiber self{};
  *stopped = &self;
  resumed = next;
  next->result = result;
  ::swapcontext(&self.registers, &next->registers);
  return self.result;
}

#endif

}  // namespace kerndock::backend
