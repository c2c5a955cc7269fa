/* The host API in C99, for C and for any language that can call it.
 *
 * - A function that can fail returns a `kerndock_status`, and no exception escapes. Its results go
 *   through the pointers at the end of its list, and are left alone if it fails.
 * - A handle is the caller's, to give to its `_destroy`, which takes null too. Handles may be
 *   destroyed in any order.
 * - A pointer that is passed in is not kept, and may be null only where that is said.
 * - Any thread may use a handle; but a stream, or a config, only one thread at a time.
 * - Functions and constants are only ever added, and no struct here changes. */
#ifndef KERNDOCK_H
#define KERNDOCK_H

#include "kerndock/c/argument.h"
#include "kerndock/c/buffer.h"
#include "kerndock/c/config.h"
#include "kerndock/c/event.h"
#include "kerndock/c/graph.h"
#include "kerndock/c/kernel.h"
#include "kerndock/c/runtime.h"
#include "kerndock/c/status.h"
#include "kerndock/c/stream.h"
#include "kerndock/c/strings.h"
#include "kerndock/c/type.h"

#endif
