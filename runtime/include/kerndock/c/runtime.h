/* Finds plugins, and runs their kernels. */
#ifndef KERNDOCK_C_RUNTIME_H
#define KERNDOCK_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/c/argument.h"
#include "kerndock/c/config.h"
#include "kerndock/c/kernel.h"
#include "kerndock/c/strings.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_runtime kerndock_runtime;

/* A null config is what `kerndock_config_load` gives for a null path. */
kerndock_status kerndock_runtime_create(const kerndock_config* config, kerndock_runtime** runtime);
void kerndock_runtime_destroy(kerndock_runtime* runtime);

/* Its own device: "cpu" or "cuda:N". It lasts as long as the handle. */
const char* kerndock_runtime_device(const kerndock_runtime* runtime);
/* The GPUs, then the CPU. */
kerndock_status kerndock_devices(kerndock_strings** names);

/* `kerndock_stream_dispatch`, on a stream of the calling thread's own; and waiting for that. */
kerndock_status kerndock_runtime_dispatch(const kerndock_runtime* runtime, const char* name,
                                          const kerndock_launch* launch,
                                          const kerndock_argument* arguments, size_t count);
kerndock_status kerndock_runtime_synchronize(const kerndock_runtime* runtime);

/* Queues one call on another library's `cudaStream_t` of `cuda:gpu`, which has only to outlive this
 * function. It is ordered with other streams where it shares a `kerndock_buffer` with them. */
kerndock_status kerndock_runtime_dispatch_on(const kerndock_runtime* runtime, void* native,
                                             int32_t gpu, const kerndock_kernel* kernel,
                                             const kerndock_launch* launch,
                                             const kerndock_argument* arguments, size_t count);

/* Looks up "plugin.kernel", or a bare name that only one plugin has. */
kerndock_status kerndock_runtime_kernel(const kerndock_runtime* runtime, const char* name,
                                        kerndock_kernel** kernel);
/* The full name of every kernel on offer. */
kerndock_status kerndock_runtime_kernels(const kerndock_runtime* runtime, kerndock_strings** names);
/* What one of a plugin's `[globals]` holds. */
kerndock_status kerndock_runtime_global(const kerndock_runtime* runtime, const char* name,
                                        kerndock_type* type, size_t* count);

typedef struct kerndock_named_text {
  const char* name;
  const char* text;
} kerndock_named_text;

/* Offers a source plugin from the text of its manifest, its files by their paths, and more defines.
 * It takes over the names of any plugin that is called the same. */
kerndock_status kerndock_runtime_add_source(const kerndock_runtime* runtime, const char* manifest,
                                            const kerndock_named_text* files, size_t file_count,
                                            const kerndock_named_text* defines,
                                            size_t define_count);

typedef struct kerndock_named_bytes {
  const char* name;
  const void* data;
  size_t size;
} kerndock_named_bytes;

/* The same for files that may hold zero bytes, as a cubin or a fatbin does. They are copied. */
kerndock_status kerndock_runtime_add_source_bytes(
    const kerndock_runtime* runtime, const char* manifest, const kerndock_named_bytes* files,
    size_t file_count, const kerndock_named_text* defines, size_t define_count);

/* Offers one kernel of a .cu, .ptx, .cubin or .fatbin file, with a schema drafted from its
 * signature. A call of it gives the grid, and every buffer. */
kerndock_status kerndock_runtime_add_file(const kerndock_runtime* runtime, const char* file,
                                          const char* entry, kerndock_kernel** kernel);

/* The same for a .cu file that needs nvcc's `flags`, such as "-Iinclude" or "-DTILE=16". Paths in
 * them start from `folder`, or if that is null, from the working one. */
kerndock_status kerndock_runtime_add_file_with_flags(const kerndock_runtime* runtime,
                                                     const char* file, const char* entry,
                                                     const char* const* flags, size_t flag_count,
                                                     const char* folder, kerndock_kernel** kernel);

/* Picks up new and changed plugins, and lists them, and what was wrong with any that was left out.
 * Pass null for a list that isn't wanted. */
kerndock_status kerndock_runtime_reload(const kerndock_runtime* runtime, kerndock_strings** added,
                                        kerndock_strings** replaced, kerndock_strings** problems);
/* Offers a plugin, or a folder of them, as if it were last in "plugins.paths". It reads no other
 * path, and later reloads follow it. The lists are as a reload's. */
kerndock_status kerndock_runtime_add_path(const kerndock_runtime* runtime, const char* path,
                                          kerndock_strings** added, kerndock_strings** replaced,
                                          kerndock_strings** problems);

/* A buffer on another library's device memory, which the caller keeps alive until its work is done.
 */
kerndock_status kerndock_runtime_wrap(const kerndock_runtime* runtime, kerndock_type type,
                                      void* data, size_t rank, const int64_t* shape,
                                      const int64_t* strides, kerndock_buffer** buffer);

/* As `kerndock::MemoryStats`. */
typedef struct kerndock_memory {
  uint64_t used;
  uint64_t peak;
  uint64_t reserved;
  uint64_t limit;
  uint64_t allocations;
  uint64_t device_free;
  uint64_t device_total;
} kerndock_memory;

/* The pool on a device, which is null for the runtime's own; and giving back what it keeps. */
kerndock_status kerndock_runtime_memory(const kerndock_runtime* runtime, const char* device,
                                        kerndock_memory* memory);
kerndock_status kerndock_runtime_trim_memory(const kerndock_runtime* runtime, const char* device);

/* KERNDOCK_ERROR_DEVICE_FAULT if a kernel has crashed. It waits for no work. */
kerndock_status kerndock_runtime_health(const kerndock_runtime* runtime);
/* How many of an isolated plugin's workers have failed, on any device, and whether it is set aside
 * until a reload. With a null `plugin`, the same of them all. */
kerndock_status kerndock_runtime_restarts(const kerndock_runtime* runtime, const char* plugin,
                                          uint64_t* restarts, bool* is_set_aside);
/* Totals for a kernel's full name or "(graph)", with `log.stats` or a trace. */
kerndock_status kerndock_runtime_stats(const kerndock_runtime* runtime, const char* name,
                                       uint64_t* calls, double* host_milliseconds,
                                       double* device_milliseconds);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
