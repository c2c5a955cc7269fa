/* An image: one source file, compiled for one target. */
#ifndef KERNDOCK_ABI_IMAGE_H
#define KERNDOCK_ABI_IMAGE_H

#include <stdint.h>

#include "kerndock/abi/symbol.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A runtime passes over an image of a kind that it doesn't know. */
enum {
  KERNDOCK_IMAGE_CUBIN = 1,
  KERNDOCK_IMAGE_PTX = 2,
  KERNDOCK_IMAGE_CPU = 3, /* Kernels compiled for the CPU back end. */
  KERNDOCK_IMAGE_HOST = 4 /* Host functions. */
};

typedef struct kerndock_image {
  uint32_t size;
  uint32_t kind;
  /* The file, as a `source` in the manifest names it. */
  const char* source;
  /* For a cubin or PTX: "sm_90", "sm_90a" or "sm_100f". For CPU code, that of any PTX which it was
   * translated from. Otherwise null. */
  const char* target;
  /* The cubin, aligned to 8 bytes, or the PTX with a NUL after it. Otherwise null. */
  const void* data;
  uint64_t data_size;
  /* Null, unless this stands for code that could not be built. Then it says why. */
  const char* absent_because;
  const kerndock_symbol* const* symbols;
  uint32_t symbol_count;
  /* Null, unless this is the very PTX that the cubin of the same source and target was assembled
   * from. Then it has the assembler's flags, parted by spaces. */
  const char* assembled_with;
} kerndock_image;

#ifdef __cplusplus
}
#endif

#endif
