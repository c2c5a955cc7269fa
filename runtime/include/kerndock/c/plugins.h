/* The plugins on offer, and the kernels that implement an interface. No plugin's code runs. */
#ifndef KERNDOCK_C_PLUGINS_H
#define KERNDOCK_C_PLUGINS_H

#include <stddef.h>

#include "kerndock/c/meta.h"
#include "kerndock/c/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A copy of what their manifests say, which no reload changes. Any thread may read it. */
typedef struct kerndock_plugins kerndock_plugins;
/* One of them. It, and all that it gives, last as long as the list. */
typedef struct kerndock_plugin_info kerndock_plugin_info;

/* In order of precedence. */
kerndock_status kerndock_runtime_plugins(const kerndock_runtime* runtime,
                                         kerndock_plugins** plugins);
/* Those that `kerndock_runtime_create` would offer with `config`. It opens no device. */
kerndock_status kerndock_list_plugins(const kerndock_config* config, kerndock_plugins** plugins);
void kerndock_plugins_destroy(kerndock_plugins* plugins);

/* These give 0 or null for a null pointer, and past the end. */
size_t kerndock_plugins_count(const kerndock_plugins* plugins);
const kerndock_plugin_info* kerndock_plugins_at(const kerndock_plugins* plugins, size_t index);
const char* kerndock_plugin_name(const kerndock_plugin_info* plugin);
const char* kerndock_plugin_version(const kerndock_plugin_info* plugin);
const char* kerndock_plugin_path(const kerndock_plugin_info* plugin);
const char* kerndock_plugin_doc(const kerndock_plugin_info* plugin);
const kerndock_meta* kerndock_plugin_meta(const kerndock_plugin_info* plugin);
/* A table: the name of each plugin that it requires, and the range of versions as text. */
const kerndock_meta* kerndock_plugin_requires(const kerndock_plugin_info* plugin);
/* A full name. `kerndock_runtime_kernel` follows an alias of that name, if there is one. */
const char* kerndock_plugin_kernel(const kerndock_plugin_info* plugin, size_t index);

/* A list of kernels, which no alias affects. Any thread may read it. */
typedef struct kerndock_kernels kerndock_kernels;

/* Every kernel on offer. */
kerndock_status kerndock_runtime_all_kernels(const kerndock_runtime* runtime,
                                             kerndock_kernels** kernels);
/* Those that claim the interface `name`, and can be called with just these `parameters`, such as
 * "in f32 image[rows, cols]". With null for those, it is all that claim it. */
kerndock_status kerndock_runtime_implementing(const kerndock_runtime* runtime, const char* name,
                                              const char* const* parameters, size_t count,
                                              kerndock_kernels** kernels);
void kerndock_kernels_destroy(kerndock_kernels* kernels);

/* These give 0 or null for a null pointer, and past the end. A kernel lasts as long as the list;
 * `kerndock_kernel_instance` makes one that is yours. */
size_t kerndock_kernels_count(const kerndock_kernels* kernels);
const kerndock_kernel* kerndock_kernels_at(const kerndock_kernels* kernels, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
