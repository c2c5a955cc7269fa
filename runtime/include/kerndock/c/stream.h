/* A queue of work on one device, done in order. One thread at a time may use it. */
#ifndef KERNDOCK_C_STREAM_H
#define KERNDOCK_C_STREAM_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/c/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_stream kerndock_stream;

/* `device` is null for the runtime's own. Priorities run from 0 up. */
kerndock_status kerndock_stream_create(const kerndock_runtime* runtime, const char* device,
                                       int32_t priority, kerndock_stream** stream);
/* On another library's `cudaStream_t`, which must outlive it. Null is the default stream. */
kerndock_status kerndock_stream_adopt(const kerndock_runtime* runtime, const char* device,
                                      void* native, kerndock_stream** stream);
void kerndock_stream_destroy(kerndock_stream* stream);

/* "cpu" or "cuda:N". It lasts as long as the handle. */
const char* kerndock_stream_device(const kerndock_stream* stream);
/* The `cudaStream_t`. Null on the CPU. */
void* kerndock_stream_native(const kerndock_stream* stream);

/* Checks a call against the kernel's schema and queues it. `launch` may be null. If any argument is
 * host memory, this returns when the call is done. */
kerndock_status kerndock_stream_dispatch(kerndock_stream* stream, const char* name,
                                         const kerndock_launch* launch,
                                         const kerndock_argument* arguments, size_t count);
kerndock_status kerndock_stream_dispatch_kernel(kerndock_stream* stream,
                                                const kerndock_kernel* kernel,
                                                const kerndock_launch* launch,
                                                const kerndock_argument* arguments, size_t count);
/* What to allocate for `output`, which the arguments leave out. `shape` has room for
 * KERNDOCK_MAX_RANK. */
kerndock_status kerndock_stream_plan_output(kerndock_stream* stream, const kerndock_kernel* kernel,
                                            const kerndock_launch* launch,
                                            const kerndock_argument* arguments, size_t count,
                                            const char* output, kerndock_type* type, size_t* rank,
                                            int64_t* shape);

/* Neither is initialised. Pinned memory is the host's, at `kerndock_buffer_data`. */
kerndock_status kerndock_stream_allocate(kerndock_stream* stream, kerndock_type type, size_t rank,
                                         const int64_t* shape, kerndock_buffer** buffer);
kerndock_status kerndock_stream_allocate_pinned(kerndock_stream* stream, kerndock_type type,
                                                size_t count, kerndock_buffer** buffer);

/* The host's side is `count` elements of the buffer's type, and as many as it has. A download
 * waits. */
kerndock_status kerndock_stream_upload(kerndock_stream* stream, const void* values, size_t count,
                                       const kerndock_buffer* buffer);
kerndock_status kerndock_stream_download(kerndock_stream* stream, const kerndock_buffer* buffer,
                                         void* values, size_t count);
kerndock_status kerndock_stream_copy(kerndock_stream* stream, const kerndock_buffer* source,
                                     const kerndock_buffer* target);
/* `value` is one `type`, and is converted if it fits. */
kerndock_status kerndock_stream_fill(kerndock_stream* stream, const kerndock_buffer* buffer,
                                     kerndock_type type, const void* value);

/* One of a plugin's `[globals]`, in this stream's order. Getting it waits. */
kerndock_status kerndock_stream_set_global(kerndock_stream* stream, const char* name,
                                           kerndock_type type, const void* values, size_t count);
kerndock_status kerndock_stream_get_global(kerndock_stream* stream, const char* name,
                                           kerndock_type type, void* values, size_t count);

/* As `kerndock::Stream`'s, for order with another library's `cudaStream_t`. */
kerndock_status kerndock_stream_follow(kerndock_stream* stream, void* native);
kerndock_status kerndock_stream_lead(kerndock_stream* stream, void* native);
kerndock_status kerndock_stream_claim(kerndock_stream* stream, const kerndock_buffer* buffer);

/* Called on a thread of the stream's. Unless `status` is KERNDOCK_OK the work before it failed, and
 * `kerndock_last_error` says how. */
typedef void kerndock_callback(kerndock_status status, void* user);
/* If this succeeds, `callback` is called exactly once, when everything queued so far is done. It
 * may use the runtime. `kerndock_stream_destroy` waits for it. */
kerndock_status kerndock_stream_then(kerndock_stream* stream, kerndock_callback* callback,
                                     void* user);

/* Waits for everything queued so far, callbacks included. */
kerndock_status kerndock_stream_synchronize(kerndock_stream* stream);
/* The same, for at most `seconds`. Gives 1 if it is done, and otherwise 0. */
kerndock_status kerndock_stream_synchronize_for(kerndock_stream* stream, double seconds,
                                                int32_t* done);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
