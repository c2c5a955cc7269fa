/* The types and shapes of the buffers that a call would write. */
#ifndef KERNDOCK_C_OUTPUTS_H
#define KERNDOCK_C_OUTPUTS_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/c/stream.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A list of them. It never changes, so any thread may read it. */
typedef struct kerndock_outputs kerndock_outputs;

typedef struct kerndock_output {
  const char* name;
  kerndock_type type;
  uint32_t role; /* KERNDOCK_ROLE_OUT or KERNDOCK_ROLE_INOUT. */
  uint32_t rank;
  const int64_t* shape;
  const int64_t* strides; /* In elements. They leave gaps only if the call asks for that. */
} kerndock_output;

/* Checks a call against the kernel's schema, and queues nothing. Outputs may be left out, and any
 * buffer may be a `kerndock_arg_placeholder`. It lists those that aren't null, in the schema's
 * order. `launch` may be null. */
kerndock_status kerndock_stream_outputs(kerndock_stream* stream, const kerndock_kernel* kernel,
                                        const kerndock_launch* launch,
                                        const kerndock_argument* arguments, size_t count,
                                        kerndock_outputs** outputs);

size_t kerndock_outputs_count(const kerndock_outputs* outputs);
/* It, and what it points to, last as long as the list. Null past the end. */
const kerndock_output* kerndock_outputs_at(const kerndock_outputs* outputs, size_t index);
void kerndock_outputs_destroy(kerndock_outputs* outputs);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
