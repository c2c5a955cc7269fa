/* The host API in C99, for C and for any language that can call it.
 *
 * - A function that can fail returns a `kerndock_status`, and no exception escapes. Its results go
 *   through the pointers at the end of its list, and are left alone if it fails.
 * - A handle is the caller's, to give to its `_destroy`, which takes null too. Handles may be
 *   destroyed in any order.
 * - A pointer that is passed in is not kept, and may be null only where that is said.
 * - Any thread may use a handle; but a stream, or a config, only one thread at a time.
 *
 * How it grows, so that a compiled program runs with every later library:
 * - Functions and constants are only ever added.
 * - A struct with no `size` never changes, so it may lie in an array or be filled by the library.
 *   What later releases report comes from new functions.
 * - A struct that starts with `size` is passed by pointer, and grows only at its end. Zero all of
 *   it, and set `size` to its `sizeof`. A field past `size` is read as zero, which keeps the
 *   meaning that the struct had without it.
 * - Whatever a call can newly be given is a new kind or field of `kerndock_value`, which every
 *   function that takes arguments accepts through `kerndock_arg_value`.
 * - A library refuses a kind that it doesn't know. It also refuses a struct from a later release,
 *   with KERNDOCK_ERROR_UNSUPPORTED, unless the fields that it doesn't know are all zero. */
#ifndef KERNDOCK_H
#define KERNDOCK_H

#include "kerndock/c/argument.h"
#include "kerndock/c/buffer.h"
#include "kerndock/c/config.h"
#include "kerndock/c/event.h"
#include "kerndock/c/graph.h"
#include "kerndock/c/kernel.h"
#include "kerndock/c/meta.h"
#include "kerndock/c/outputs.h"
#include "kerndock/c/plugins.h"
#include "kerndock/c/runtime.h"
#include "kerndock/c/status.h"
#include "kerndock/c/stream.h"
#include "kerndock/c/strings.h"
#include "kerndock/c/type.h"

#endif
