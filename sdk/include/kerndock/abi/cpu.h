/* A kernel as the CPU back end calls it.
 *
 * The plugin runs each block's threads one after another, until one of them has to wait. From then
 * on the runtime schedules that block: it starts the later threads on stacks of their own, all on
 * the calling thread of the operating system. Threads are numbered in their block, x fastest. */
#ifndef KERNDOCK_ABI_CPU_H
#define KERNDOCK_ABI_CPU_H

#include <stdint.h>

#include "kerndock/abi/texture.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a kernel returns. The runtime takes any other value for KERNDOCK_CPU_FAILED. */
enum {
  KERNDOCK_CPU_DONE = 0,
  KERNDOCK_CPU_FAILED = 1,
  KERNDOCK_CPU_BAD_LAUNCH = 2, /* The geometry is more than the code allows. */
  KERNDOCK_CPU_UNSUPPORTED = 3 /* It reached something that only a GPU can do. */
};

/* Whom a thread waits for, short of its whole block. Nobody waits for one that has returned. */
enum {
  KERNDOCK_WAIT_LANES = 1, /* The lanes in the mask `key`, with the same `key` and `name`. */
  KERNDOCK_WAIT_PLACE = 2, /* Any lanes that reach the place `key`. A warp's lowest goes first. */
  KERNDOCK_WAIT_TURN = 3,  /* Nobody: it goes on when no other thread can. */
  /* `key / 16` threads in all, at the block's numbered barrier `key % 16`; or if that is 0, as
   * many as there are warps. `present` is set to the sum of their values. */
  KERNDOCK_WAIT_BARRIER = 4,
  KERNDOCK_WAIT_ARRIVE = 5 /* Nobody, but it counts as one of those. */
};

/* Runs one thread of the current block, from start to end. */
typedef void kerndock_cpu_thread(uint32_t thread);

/* It belongs to the thread that waits. */
typedef struct kerndock_cpu_wait {
  uint32_t size;
  uint32_t kind;
  uint32_t thread;
  /* Set by the runtime. It is a mask of the lanes that came. */
  uint32_t present;
  /* The block's number, as a kernel's `first` counts them. */
  uint64_t block;
  uint64_t key;
  /* What the thread brings. */
  uint64_t value;
  /* Null, or room for what each of the 32 lanes brought. A lane that is not present brings 0. */
  uint64_t* lanes;
  /* The function that the source called, for messages. */
  const char* name;
} kerndock_cpu_wait;

/* Bits of a launch's `flags`. */
enum {
  KERNDOCK_CPU_X86_64_V3 = 1, /* The processor has AVX2, FMA and the rest of that level. */
  /* The launch is being checked. Leave every thread to `finish_block`, and call `note`. */
  KERNDOCK_CPU_WATCHED = 2,
  KERNDOCK_CPU_TRACED = 4 /* A watched kernel is to note each access to global memory too. */
};

/* What a watched kernel tells the runtime. */
enum {
  KERNDOCK_NOTE_SHARED = 1, /* These bytes are a shared variable, which a thread has declared. */
  KERNDOCK_NOTE_ATOMIC = 2, /* An atomic function is about to work on these bytes. */
  KERNDOCK_NOTE_ORDER = 3,  /* It orders its threads itself: by a fence, a lock or `volatile`. */
  /* It is about to fail, for an access outside a shared or a local array, or a misaligned one. */
  KERNDOCK_NOTE_OUTSIDE = 4,
  KERNDOCK_NOTE_MISALIGNED = 5,
  KERNDOCK_NOTE_DIVISION = 6, /* It is dividing an integer by zero. */
  KERNDOCK_NOTE_ACCESS = 7    /* It is about to read or write these bytes of global memory. */
};

/* A line of a kernel's source. `file` is null if there is none. */
typedef struct kerndock_cpu_line {
  const char* file;
  uint32_t number;
} kerndock_cpu_line;

/* What a kernel that was translated from PTX needs of its launches. A 0 means no rule. */
typedef struct kerndock_cpu_outline {
  uint32_t size;
  uint32_t static_shared_bytes;
  uint32_t block[3];         /* .reqntid */
  uint32_t largest_block[3]; /* .maxntid */
  uint32_t cluster[3];       /* .reqnctapercluster */
  uint32_t largest_cluster;  /* .maxclusterrank */
  uint32_t needs_cluster;    /* .explicitcluster */
} kerndock_cpu_outline;

/* It belongs to the runtime, and lasts until the kernel returns. Only the thread that was given it
 * may call its functions. */
typedef struct kerndock_cpu_launch {
  uint32_t size;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  /* The address of each parameter's value, which may not be aligned. */
  const void* const* arguments;
  /* Says why the kernel is about to return nonzero. The message is copied. Called on one of the
   * runtime's stacks, it doesn't return: the call below that is on the kernel's own fails. */
  void (*fail)(const struct kerndock_cpu_launch* launch, const char* message);
  uint64_t flags;
  /* The dynamic shared memory, for one block at a time. */
  void* shared;
  /* If one of these three returns less than 0, the kernel must return nonzero at once. Each is
   * given the means to start other threads. `barrier` waits for the whole block. It returns how
   * many threads came, plus 65536 for each whose `vote` was 1 and not 0. */
  int32_t (*barrier)(const struct kerndock_cpu_launch* launch, kerndock_cpu_thread* run,
                     uint32_t thread, uint32_t vote);
  int32_t (*wait)(const struct kerndock_cpu_launch* launch, kerndock_cpu_thread* run,
                  kerndock_cpu_wait* wait);
  /* Must follow when the first thread of a block to wait has returned. It runs the others. */
  int32_t (*finish_block)(const struct kerndock_cpu_launch* launch, kerndock_cpu_thread* run);
  void (*note)(const struct kerndock_cpu_launch* launch, uint32_t kind, void* address,
               uint64_t bytes);

  /* A runtime that has the fields from here on also knows numbered barriers. */

  /* Room for the outline's static shared memory, aligned to 1,024 bytes. Unless the launch is
   * watched, `shared` is just after it. */
  void* static_shared;
  /* Where a watched kernel may keep the line of its latest access to memory. */
  kerndock_cpu_line* line;

  /* The handles of the call's textures. No other may be read. */
  const uint64_t* textures;
  uint64_t texture_count;
} kerndock_cpu_launch;

/* Runs `count` blocks from `first` on, numbered with x fastest. Several threads call it at once,
 * each for its own blocks. */
typedef int32_t kerndock_cpu_kernel(const kerndock_cpu_launch* launch, uint64_t first,
                                    uint64_t count);

#ifdef __cplusplus
}
#endif

#endif
