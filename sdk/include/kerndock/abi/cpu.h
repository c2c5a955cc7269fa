/* A kernel as the CPU back end calls it. */
#ifndef KERNDOCK_ABI_CPU_H
#define KERNDOCK_ABI_CPU_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It belongs to the runtime, and lasts until the kernel returns. */
typedef struct kerndock_cpu_launch {
  uint32_t size;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  /* The address of each parameter's value, which may not be aligned. */
  const void* const* arguments;
  /* Says why the kernel is about to return nonzero. The message is copied. */
  void (*fail)(const struct kerndock_cpu_launch* launch, const char* message);
} kerndock_cpu_launch;

/* Runs `count` blocks from `first` on, numbered with x fastest, and returns 0. Several threads call
 * it at once, each for its own blocks. */
typedef int32_t kerndock_cpu_kernel(const kerndock_cpu_launch* launch, uint64_t first,
                                    uint64_t count);

#ifdef __cplusplus
}
#endif

#endif
