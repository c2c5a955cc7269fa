/* A kernel that has been looked up, and its schema. Calls through it follow reloads. */
#ifndef KERNDOCK_C_KERNEL_H
#define KERNDOCK_C_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/c/meta.h"
#include "kerndock/c/type.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_kernel kerndock_kernel;

enum {
  KERNDOCK_ROLE_SCALAR = 0,
  KERNDOCK_ROLE_COMPUTED = 1, /* Never passed. */
  KERNDOCK_ROLE_IN = 2,
  KERNDOCK_ROLE_OUT = 3,
  KERNDOCK_ROLE_INOUT = 4,
  KERNDOCK_ROLE_SCRATCH = 5, /* Never passed. */
  KERNDOCK_ROLE_STATE = 6    /* Never passed. */
};

enum {
  KERNDOCK_FLAG_OPTIONAL = 1,
  KERNDOCK_FLAG_ZEROED = 2,
  KERNDOCK_FLAG_INFERABLE = 4, /* A scalar that the buffers' shapes can supply. */
  /* How the kernel is given it. A caller passes it as any other. */
  KERNDOCK_FLAG_TEXTURE = 8,
  KERNDOCK_FLAG_TENSOR_MAP = 16,
  KERNDOCK_FLAG_MEMBER = 32, /* Of a struct. */
  KERNDOCK_FLAG_BY_NAME = 64 /* A reload added it, so it is passed only by name. */
};

typedef struct kerndock_parameter {
  const char* name;
  const char* spelling; /* As the manifest has it: "in f32 x[n]". */
  uint32_t role;
  uint32_t flags;
  size_t type_count; /* One for each of the kernel's overloads. */
  const kerndock_type* types;
  size_t rank;                /* 0 for a scalar, and for `[*]`. */
  const char* const* extents; /* Expressions, outermost first. */
} kerndock_parameter;

/* The same kernel with state of its own, which starts afresh, and ends with the new handle and the
 * graphs that call it. Handles that are looked up share the state of calls by name. */
kerndock_status kerndock_kernel_instance(const kerndock_kernel* kernel, kerndock_kernel** instance);
/* Stores 1 if it or one of its steps has a `state` parameter, and otherwise 0. */
kerndock_status kerndock_kernel_has_state(const kerndock_kernel* kernel, int* has_state);

/* These tell how the kernel was when the handle was made. Pointers last as long as that. They
 * give 0 or null for a null handle, and past the end. */
const char* kerndock_kernel_name(const kerndock_kernel* kernel);
const char* kerndock_kernel_doc(const kerndock_kernel* kernel);
size_t kerndock_kernel_parameter_count(const kerndock_kernel* kernel);
const kerndock_parameter* kerndock_kernel_parameter(const kerndock_kernel* kernel, size_t index);
/* An extent or a stride that a call may give by name, though it is not a parameter. */
const char* kerndock_kernel_extent(const kerndock_kernel* kernel, size_t index);
/* An interface that it claims; and one of its steps, if it is made of other kernels. */
const char* kerndock_kernel_implements(const kerndock_kernel* kernel, size_t index);
const char* kerndock_kernel_step(const kerndock_kernel* kernel, size_t index);
/* Tables, as the manifest has them. */
const kerndock_meta* kerndock_kernel_meta(const kerndock_kernel* kernel);
const kerndock_meta* kerndock_kernel_args(const kerndock_kernel* kernel);

/* What `args` say of the parameter at `index`. What they don't say is null, but a doc is empty. */
const char* kerndock_kernel_parameter_doc(const kerndock_kernel* kernel, size_t index);
const kerndock_meta* kerndock_kernel_parameter_meta(const kerndock_kernel* kernel, size_t index);
/* A number or a bool, even if the manifest names a choice; for a vector, a list of them. */
const kerndock_meta* kerndock_kernel_parameter_default(const kerndock_kernel* kernel, size_t index);
const kerndock_meta* kerndock_kernel_parameter_min(const kerndock_kernel* kernel, size_t index);
const kerndock_meta* kerndock_kernel_parameter_max(const kerndock_kernel* kernel, size_t index);
/* A table of numbers. */
const kerndock_meta* kerndock_kernel_parameter_choices(const kerndock_kernel* kernel, size_t index);

void kerndock_kernel_destroy(kerndock_kernel* kernel);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
