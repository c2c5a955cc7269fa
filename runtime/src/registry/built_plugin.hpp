#pragma once

// Plugins that `kerndock build` made, or that were written against the ABI by hand.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "kerndock/plugin.h"
#include "registry/plugin.hpp"

namespace kerndock::registry {

/// Reads a library's manifest, and runs none of its code. Null if it is not a plugin.
std::unique_ptr<Plugin> read_library_plugin(const fs::path& path);

/// The images of a private copy of a plugin's library; or if that is isolated, the one that is it.
std::vector<image::Image> load_library(const InputFile& copy, bool is_isolated);

/// The plugins that are linked into this process.
std::vector<const kerndock_plugin*> static_plugins();
std::unique_ptr<Plugin> read_static_plugin(const kerndock_plugin& tables);

}  // namespace kerndock::registry
