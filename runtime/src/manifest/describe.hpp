#pragma once

// A manifest as the public API shows it to hosts.

#include <string>

#include "kerndock/plugin_info.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::manifest {

KernelInfo describe(const schema::KernelSchema& kernel);
GlobalInfo describe(const GlobalSchema& global);
PluginInfo describe(const Manifest& manifest, std::string path);

}  // namespace kerndock::manifest
