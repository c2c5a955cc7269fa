/* The plugin ABI: everything that crosses between a plugin and the runtime. Plain C99.
 *
 * How it changes:
 * - A struct starts with its own size, and only ever grows at its end. A reader takes a field that
 *   lies past `size` to be zero. Lists hold pointers, so that their items can grow too.
 * - The runtime refuses a host function's dispatch that uses a kind of value, or a nonzero field,
 *   that it doesn't know.
 * - KERNDOCK_ABI_VERSION rises when a plugin can need something that earlier runtimes would
 *   misread. A runtime loads every plugin of its own version or earlier, and refuses later ones.
 * - No C++ type or exception crosses.
 */
#ifndef KERNDOCK_PLUGIN_H
#define KERNDOCK_PLUGIN_H

#include <stdint.h>

#include "kerndock/abi/image.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KERNDOCK_ABI_VERSION 1

/* The root of a plugin's tables. All of them are constant, belong to the plugin, and last until it
 * is unloaded. */
typedef struct kerndock_plugin {
  uint32_t size;
  uint32_t abi_version;
  /* The array that KERNDOCK_MANIFEST defined. */
  const char* manifest;
  const kerndock_image* const* images;
  uint32_t image_count;
  /* Two texts that `kerndock build` writes, and that may be null. Each is also all of a section,
   * `.kerndock.sources` or `.kerndock.tuning`. The first has the sums of the source files, and the
   * files themselves for kernels with constants. The second is a tuning file whose code is among
   * the images. */
  const char* sources;
  const char* tuning;
} kerndock_plugin;

/* The one symbol that a plugin exports. Any thread may call it, any number of times. */
__attribute__((visibility("default"))) const kerndock_plugin* kerndock_plugin_entry(void);

/* Exported by the runtime, for a plugin that is linked into the executable. It calls this from a
 * constructor, before `main`. */
__attribute__((visibility("default"))) void kerndock_register_plugin(const kerndock_plugin* plugin);

#define KERNDOCK_QUOTE_(text) #text
#define KERNDOCK_QUOTE(text) KERNDOCK_QUOTE_(text)

/* Defines `name` as the manifest, in the section where the runtime reads it without running any of
 * the plugin's code. `toml` is a string literal. A line with the ABI version goes before it. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define KERNDOCK_MANIFEST(name, toml)                                    \
  __attribute__((section(".kerndock"), used)) static const char name[] = \
      "# kerndock-abi " KERNDOCK_QUOTE(KERNDOCK_ABI_VERSION) "\n" toml
/* NOLINTEND(bugprone-macro-parentheses) */

/* Goes before the definition of the `kerndock_plugin`, so that tools can find it in the file. */
#define KERNDOCK_PLUGIN_ROOT __attribute__((section(".kerndock.root"), used))

#ifdef __cplusplus
}
#endif

#endif
