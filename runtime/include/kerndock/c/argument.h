/* The arguments of a call. */
#ifndef KERNDOCK_C_ARGUMENT_H
#define KERNDOCK_C_ARGUMENT_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/abi/host.h"
#include "kerndock/c/buffer.h"
#include "kerndock/c/type.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
  KERNDOCK_ARG_NULL = 1,
  KERNDOCK_ARG_SCALAR = 2,
  KERNDOCK_ARG_INPUT = 3,  /* Host memory that is only read. */
  KERNDOCK_ARG_OUTPUT = 4, /* Host memory that may be written too. */
  KERNDOCK_ARG_BUFFER = 5,
  KERNDOCK_ARG_VALUE = 6,
  KERNDOCK_ARG_PLACEHOLDER = 7
};

/* It refers to its value and owns nothing. Fill it in, or use the functions below. */
typedef struct kerndock_argument {
  uint32_t kind;
  uint32_t rank; /* Of `shape` and `strides`. */
  kerndock_type type;
  const void* data;       /* A scalar, host memory, a `kerndock_buffer` or a `kerndock_value`. */
  size_t count;           /* Host memory's elements. */
  const int64_t* shape;   /* For host memory or a placeholder. Null if it is flat. */
  const int64_t* strides; /* In elements. Null if it has no gaps. */
  const char* name;       /* Null when passed by position. Those with names come last. */
} kerndock_argument;

/* It is converted to its parameter's type, if it fits. */
kerndock_argument kerndock_arg_scalar(kerndock_type type, const void* value);
kerndock_argument kerndock_arg_input(kerndock_type type, const void* data, size_t count);
kerndock_argument kerndock_arg_output(kerndock_type type, void* data, size_t count);
kerndock_argument kerndock_arg_buffer(const kerndock_buffer* buffer);
/* Anything that a `kerndock_value` can describe, such as another library's array on a GPU. Queue
 * the call on the stream that uses such an array, and keep it alive until the call is done. */
kerndock_argument kerndock_arg_value(const kerndock_value* value);
/* For an `optional` buffer. */
kerndock_argument kerndock_arg_null(void);
/* Stands for a buffer in `kerndock_stream_outputs`. It has no memory, so a dispatch refuses it. */
kerndock_argument kerndock_arg_placeholder(kerndock_type type, uint32_t rank, const int64_t* shape);
kerndock_argument kerndock_arg_shaped(kerndock_argument host, uint32_t rank, const int64_t* shape,
                                      const int64_t* strides);
kerndock_argument kerndock_arg_named(const char* name, kerndock_argument argument);

/* Geometry, where the schema leaves it to the caller. What is zeroed says nothing. */
typedef struct kerndock_launch {
  uint32_t grid_axes; /* How many of `grid` are given. */
  uint32_t block_axes;
  int64_t grid[3];
  int64_t block[3];
  int64_t shared_bytes;
} kerndock_launch;

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
