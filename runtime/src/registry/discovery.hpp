#pragma once

// Finding the plugins that a config offers, without running any.

#include <memory>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "kerndock/config.hpp"
#include "registry/plugin.hpp"

namespace kerndock::registry {

struct Discovered {
  struct Found {
    std::unique_ptr<Plugin> plugin;
    bool bundled = false;
  };

  /// In order of precedence, no two with one name.
  std::vector<Found> plugins;
  /// What was wrong with each plugin that had to be left out.
  std::vector<std::string> problems;
};

/// Finds the plugins on the configured paths, those in the executable, and the bundled ones. It
/// runs none of their code. Throws only if a path that was asked for isn't there.
Discovered discover_plugins(const Config& config, const Log& log);

}  // namespace kerndock::registry
