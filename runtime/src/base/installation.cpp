#include "base/installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <system_error>

namespace kerndock {
namespace {

/// The install prefix, from the library or the executable that this function is linked into.
fs::path find_prefix() {
  Dl_info symbol{};
  link_map* module = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&find_prefix), &symbol, reinterpret_cast<void**>(&module),
            RTLD_DL_LINKMAP);
  const bool in_library = module != nullptr && module->l_name[0] != '\0';
  std::error_code ignored;
  const fs::path file = fs::canonical(in_library ? module->l_name : "/proc/self/exe", ignored);
  const char* up = in_library ? KERNDOCK_LIBDIR_TO_PREFIX : KERNDOCK_BINDIR_TO_PREFIX;
  return (file.parent_path() / up).lexically_normal();
}

const fs::path& prefix() {
  static const fs::path found = find_prefix();
  return found;
}

// The loader may know the library by a relative path, which holds only until the host changes its
// working directory.
[[gnu::constructor]] void find_prefix_early() { prefix(); }

}  // namespace

fs::path bundled_plugin_folder() { return prefix() / KERNDOCK_LIBDIR / "kerndock/plugins"; }

fs::path worker_program() { return prefix() / KERNDOCK_LIBDIR / "kerndock/kerndock-worker"; }

fs::path tuner_program() { return prefix() / KERNDOCK_LIBDIR / "kerndock/kerndock-tuner"; }

fs::path sdk_include_folder() { return prefix() / KERNDOCK_INCLUDEDIR; }

fs::path plugin_template_folder() { return prefix() / KERNDOCK_DATADIR / "kerndock/template"; }

}  // namespace kerndock
