/* A value from a manifest, such as its `meta` or a setting's default.
 *
 * Each is lent by a kernel or a list of plugins, lasts as long as that, and never changes, so any
 * thread may read it. Null stands for no value, and every function here takes it. So
 * `kerndock_meta_text(kerndock_meta_find(meta, "label"))` is safe with anyone's plugin. */
#ifndef KERNDOCK_C_META_H
#define KERNDOCK_C_META_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_meta kerndock_meta;

enum {
  KERNDOCK_META_NONE = 0,
  KERNDOCK_META_BOOL = 1,
  KERNDOCK_META_INTEGER = 2,
  KERNDOCK_META_REAL = 3,
  KERNDOCK_META_TEXT = 4, /* A date is its text. */
  KERNDOCK_META_LIST = 5,
  KERNDOCK_META_TABLE = 6
};

uint32_t kerndock_meta_kind(const kerndock_meta* meta);

/* These give `otherwise` for a value of another kind. An integer is a number too. */
int32_t kerndock_meta_bool(const kerndock_meta* meta, int32_t otherwise);
int64_t kerndock_meta_integer(const kerndock_meta* meta, int64_t otherwise);
double kerndock_meta_number(const kerndock_meta* meta, double otherwise);
/* UTF-8, or null if it isn't text. */
const char* kerndock_meta_text(const kerndock_meta* meta);

/* A list's items or a table's members, in the manifest's order. Past the end, they are null. */
size_t kerndock_meta_count(const kerndock_meta* meta);
const kerndock_meta* kerndock_meta_at(const kerndock_meta* meta, size_t index);
const char* kerndock_meta_key(const kerndock_meta* table, size_t index);
const kerndock_meta* kerndock_meta_find(const kerndock_meta* table, const char* key);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
