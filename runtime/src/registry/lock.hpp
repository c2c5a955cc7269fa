#pragma once

// The lock file: the only bytes that a deployment may load.

#include <map>
#include <string>

#include "registry/plugin.hpp"

namespace kerndock::registry {

struct Lock {
  std::map<std::string, Sums> plugins;
  std::string tuning;  ///< The SHA-256 of the tuning file. Empty if there was none.
};

Lock read_lock(const fs::path& path);
void write_lock(const fs::path& path, const Lock& lock);

/// Why the lock doesn't admit a plugin. Empty if its files are exactly those that the lock lists.
std::string compare_with_lock(const Lock& lock, const Plugin& frozen);

}  // namespace kerndock::registry
