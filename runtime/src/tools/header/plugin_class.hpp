#pragma once

// The whole text of a typed header.

#include <string>

#include "kerndock/plugin_info.hpp"

namespace kerndock::tools::header {

/// It depends on nothing but the manifest, so it is the same on every machine.
std::string write_plugin_class(const PluginInfo& plugin, const std::string& cpp_namespace);

}  // namespace kerndock::tools::header
