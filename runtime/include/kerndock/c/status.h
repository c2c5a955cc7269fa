/* How a function says that it failed. */
#ifndef KERNDOCK_C_STATUS_H
#define KERNDOCK_C_STATUS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef int32_t kerndock_status;

/* `kerndock/error.hpp` says what each means. */
enum {
  KERNDOCK_OK = 0,
  KERNDOCK_ERROR_BAD_ARGUMENT = 1,
  KERNDOCK_ERROR_BAD_LAUNCH = 2,
  KERNDOCK_ERROR_NOT_FOUND = 3,
  KERNDOCK_ERROR_AMBIGUOUS = 4,
  KERNDOCK_ERROR_BAD_MANIFEST = 5,
  KERNDOCK_ERROR_BAD_PLUGIN = 6,
  KERNDOCK_ERROR_BAD_CONFIG = 7,
  KERNDOCK_ERROR_BUILD_FAILED = 8,
  KERNDOCK_ERROR_UNSUPPORTED = 9,
  KERNDOCK_ERROR_NO_DEVICE = 10,
  KERNDOCK_ERROR_OUT_OF_MEMORY = 11,
  KERNDOCK_ERROR_DRIVER = 12,
  KERNDOCK_ERROR_DEVICE_FAULT = 13,
  KERNDOCK_ERROR_KERNEL_FAILED = 14,
  KERNDOCK_ERROR_IO = 15,
  KERNDOCK_ERROR_NOT_RECORDABLE = 16,
  KERNDOCK_ERROR_INTERRUPTED = 17,
  KERNDOCK_ERROR_TIMED_OUT = 18,
  KERNDOCK_ERROR_DATA_LOST = 19,
  KERNDOCK_ERROR_OTHER = -1 /* Not a failure that Kerndock foresaw. */
};

/* The message of the calling thread's last failure, or "". It lasts until that thread's next. */
const char* kerndock_last_error(void);
/* The full name of the isolated kernel that is to blame for it, or "". It lasts as long. */
const char* kerndock_last_error_kernel(void);

/* While `is_interrupted` returns true, calls that are running a kernel on the CPU or waiting for a
 * compiler fail with KERNDOCK_ERROR_INTERRUPTED. It is for the whole process, and null ends it. */
void kerndock_set_interruption_check(bool (*is_interrupted)(void));

/* Of the library that is loaded: "0.1.0". */
const char* kerndock_version(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
