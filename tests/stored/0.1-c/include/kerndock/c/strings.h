/* A list of strings that a function has made. */
#ifndef KERNDOCK_C_STRINGS_H
#define KERNDOCK_C_STRINGS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_strings kerndock_strings;

size_t kerndock_strings_count(const kerndock_strings* strings);
/* It lasts as long as the list. Null past the end. */
const char* kerndock_strings_at(const kerndock_strings* strings, size_t index);
void kerndock_strings_destroy(kerndock_strings* strings);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
