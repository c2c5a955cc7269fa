/* Device memory. It is freed after its last handle has gone and the work on it is done. */
#ifndef KERNDOCK_C_BUFFER_H
#define KERNDOCK_C_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/c/status.h"
#include "kerndock/c/type.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_buffer kerndock_buffer;

enum { KERNDOCK_MAX_RANK = 8 };

/* These give 0 or null for a null handle. Pointers last as long as the handle. */
void* kerndock_buffer_data(const kerndock_buffer* buffer);
kerndock_type kerndock_buffer_type(const kerndock_buffer* buffer);
size_t kerndock_buffer_count(const kerndock_buffer* buffer);
size_t kerndock_buffer_rank(const kerndock_buffer* buffer);
const int64_t* kerndock_buffer_shape(const kerndock_buffer* buffer);
const int64_t* kerndock_buffer_strides(const kerndock_buffer* buffer);
/* "cpu" or "cuda:N". Empty if it has no memory. */
const char* kerndock_buffer_device(const kerndock_buffer* buffer);

/* Views, which share the memory. Strides are in elements; with none, the shape is of the same size.
 */
kerndock_status kerndock_buffer_reshape(const kerndock_buffer* buffer, size_t rank,
                                        const int64_t* shape, const int64_t* strides,
                                        kerndock_buffer** view);
kerndock_status kerndock_buffer_slice(const kerndock_buffer* buffer, size_t offset, size_t count,
                                      kerndock_buffer** view);
kerndock_status kerndock_buffer_as(const kerndock_buffer* buffer, kerndock_type type,
                                   kerndock_buffer** view);
kerndock_status kerndock_buffer_read_only(const kerndock_buffer* buffer, kerndock_buffer** view);

void kerndock_buffer_destroy(kerndock_buffer* buffer);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
