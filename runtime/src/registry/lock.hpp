#pragma once

// The lock file: the only bytes that a deployment may load.

#include <map>
#include <memory>
#include <string>

#include "registry/plugin.hpp"

namespace kerndock::registry {

/// By plugin.
using Lock = std::map<std::string, Sums>;

Lock read_lock(const fs::path& path);
void write_lock(const fs::path& path, const Lock& lock);

/// `plugin`, frozen. Throws unless its files are exactly those that the lock lists.
std::unique_ptr<Plugin> hold_to(const Lock& lock, std::unique_ptr<Plugin> plugin);

}  // namespace kerndock::registry
