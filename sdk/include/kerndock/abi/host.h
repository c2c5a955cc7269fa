/* A host function: plugin code that runs on the caller's thread, and queues work on its stream. */
#ifndef KERNDOCK_ABI_HOST_H
#define KERNDOCK_ABI_HOST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  KERNDOCK_LOG_DEBUG = 1,
  KERNDOCK_LOG_INFO = 2,
  KERNDOCK_LOG_WARN = 3,
  KERNDOCK_LOG_ERROR = 4
};

enum {
  KERNDOCK_VALUE_NULL = 0,
  KERNDOCK_VALUE_SCALAR = 1,
  KERNDOCK_VALUE_BUFFER = 2,       /* Flat device memory that a kernel may write. */
  KERNDOCK_VALUE_CONST_BUFFER = 3, /* The same, read-only. */
  KERNDOCK_VALUE_ARRAY = 4, /* Memory in any place, with any shape, that a kernel may write. */
  KERNDOCK_VALUE_CONST_ARRAY = 5, /* The same, read-only. */
  KERNDOCK_VALUE_TYPE = 6         /* A type alone, under its name in the kernel's `types`. */
};

/* Where an array's memory is. */
enum {
  KERNDOCK_ON_HOST = -1,
  KERNDOCK_ON_DEVICE = 0 /* The one that the call runs on, which nothing checks. */
};
/* `cuda:ordinal`. A call on any other device is refused. */
#define KERNDOCK_ON_GPU(ordinal) (1 + (ordinal))

/* An argument of a dispatch, from a host function or the C API. It owns nothing. Zero the fields
 * that aren't used. */
typedef struct kerndock_value {
  uint32_t size;
  uint32_t kind;
  /* As a manifest spells it: "f32". Null to give `type_code` instead. A plugin spells an array's
   * with brackets, "f32[]", so that release 0.1 refuses the array and doesn't misread it. */
  const char* type;
  /* A scalar's bytes, or the address of the first element. */
  const void* data;
  /* The elements of a buffer, or of an array that has no shape. */
  uint64_t count;
  /* The parameter or extent that it is for, or null to pass it by position. */
  const char* name;

  /* Release 0.1 ends here. */

  /* The C API's `kerndock_type`. */
  uint64_t type_code;
  /* An array's `rank` extents, outermost first. Null if it is flat. */
  const int64_t* shape;
  /* In elements. Null if it has no gaps. */
  const int64_t* strides;
  uint32_t rank;
  /* For an array: KERNDOCK_ON_DEVICE, KERNDOCK_ON_HOST or KERNDOCK_ON_GPU(N). */
  int32_t place;
} kerndock_value;

/* The geometry of a host function's dispatch, for a kernel whose schema leaves it open. */
typedef struct kerndock_geometry {
  uint32_t size;
  /* How many axes of `grid` and of `block` are given, up to 3. With 0, the schema's stand. */
  uint16_t grid_axes;
  uint16_t block_axes;
  int64_t grid[3];
  int64_t block[3];
  /* Negative where it is not given. */
  int64_t shared_bytes;
} kerndock_geometry;

/* An object that a host function keeps in its instance, one for each device. */
typedef struct kerndock_state_kind {
  uint32_t size;
  /* If nonzero, later versions of the plugin are given the same object, and not one of their own.
   */
  uint32_t survives;
  /* Tells it from the instance's other objects. It should change whenever their layout does. */
  const char* name;
  /* Returns a new one, or null. */
  void* (*make)(void* context);
  void* context;
  /* Called on any thread, with the device current, once the instance has ended and its work is
   * done. The library stays loaded until then. */
  void (*destroy)(void* object);
} kerndock_state_kind;

/* It belongs to the runtime, and lasts until the host function returns. Only the thread that was
 * given it may use it. The runtime copies every string that it is passed. */
typedef struct kerndock_host_call {
  uint32_t size;
  /* The GPU's ordinal, or -1 on the CPU. A GPU's primary context is current. */
  int32_t device;
  /* The caller's CUstream. Null on the CPU. */
  void* stream;
  /* The address of each parameter's value, which may not be aligned. They fit the schema, and
   * buffers are in the device's memory. */
  const void* const* arguments;
  /* For each buffer, how many elements the function may reach. 0 for the other parameters. */
  const uint64_t* counts;

  /* Stores the value of an extent or an integer parameter. Returns nonzero if there is none. */
  int32_t (*extent)(const struct kerndock_host_call* call, const char* name, int64_t* value);
  /* Checks and queues a call of one of this plugin's kernels, or by its full name one of a plugin
   * that this requires. `geometry` may be null. Returns null, or a message that lasts until the
   * next dispatch. */
  const char* (*dispatch)(const struct kerndock_host_call* call, const char* kernel,
                          const kerndock_geometry* geometry, const kerndock_value* const* values,
                          uint32_t value_count);
  /* Writes to the runtime's log. */
  void (*log)(const struct kerndock_host_call* call, uint32_t level, const char* message);
  /* Says why the function is about to return nonzero. */
  void (*fail)(const struct kerndock_host_call* call, const char* message);

  /* An earlier runtime's ends here: see `size`. */

  /* Stores the instance's object of that kind, which it makes if there is none. No other call of
   * the instance uses it until this one returns. Returns null or a message, as `dispatch` does. */
  const char* (*state)(const struct kerndock_host_call* call, const kerndock_state_kind* kind,
                       void** object);
} kerndock_host_call;

/* Returns 0 on success. Several threads may call it at once, each for its own stream. */
typedef int32_t kerndock_host_function(const kerndock_host_call* call);

#ifdef __cplusplus
}
#endif

#endif
