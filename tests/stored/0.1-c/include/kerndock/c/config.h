/* What a runtime is made from. */
#ifndef KERNDOCK_C_CONFIG_H
#define KERNDOCK_C_CONFIG_H

#include <stddef.h>
#include <stdint.h>

#include "kerndock/c/status.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct kerndock_config kerndock_config;

/* The defaults, then a deployment file, then the KERNDOCK_* variables. With a null path, the file
 * is the one that KERNDOCK_CONFIG names, if any. */
kerndock_status kerndock_config_load(const char* path, kerndock_config** config);
/* The defaults alone. */
kerndock_status kerndock_config_create(kerndock_config** config);

/* `key` is a deployment file's, such as "plugins.paths" or "aliases.axpy", and `value` has no
 * quotes. A key that takes a list gets one more item. */
kerndock_status kerndock_config_set(kerndock_config* config, const char* key, const char* value);
/* A block for a kernel. `arch` is "sm_90" or "cpu", or null for every device. */
kerndock_status kerndock_config_set_block(kerndock_config* config, const char* kernel,
                                          const char* arch, size_t axes, const int64_t* block);

/* Takes the log in place of standard error. Any thread may call it, for as long as a handle from
 * the runtime lives, and it must not use one. */
typedef void kerndock_log_sink(const char* level, const char* message, void* user);
kerndock_status kerndock_config_set_log_sink(kerndock_config* config, kerndock_log_sink* sink,
                                             void* user);

void kerndock_config_destroy(kerndock_config* config);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
