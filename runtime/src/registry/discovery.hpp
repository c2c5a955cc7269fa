#pragma once

// Finding the plugins that a config offers, without running any.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "kerndock/config.hpp"
#include "registry/admission.hpp"
#include "registry/plugin.hpp"

namespace kerndock::registry {

/// Where the search came upon a plugin.
struct Whereabouts {
  /// Which search path. Static and bundled plugins come after those.
  std::size_t path = 0;
  std::string entry{};                ///< The file or folder, with no link followed.
  std::vector<std::string> hidden{};  ///< The entries of the namesakes that it was preferred to.
  /// Its version, if `plugins.versions` chose it by that.
  std::optional<manifest::Version> rank{};

  /// Whether the search prefers what it finds at `other`.
  [[nodiscard]] bool comes_after(const Whereabouts& other) const;
};

struct Discovered {
  struct Found {
    std::unique_ptr<Plugin> plugin;
    bool bundled = false;
    Whereabouts where{};
  };

  /// In order of precedence, no two with one name.
  std::vector<Found> plugins;
  /// What was wrong with each plugin that had to be left out.
  std::vector<std::string> problems;
};

/// A library, a source plugin's folder or a manifest, whatever a deployment would say of it.
std::unique_ptr<Plugin> read_plugin_at(const fs::path& path);

/// Finds the plugins on the configured paths, those in the executable, and the bundled ones. It
/// runs none of their code. Throws only if the config is wrong, or a path, the lock or a key that
/// it names can't be read.
Discovered discover_plugins(const Config& config, const Log& log);
/// The same, with relative paths starting at `base`. A key that can't be read is only a problem.
Discovered discover_plugins(const Config& config, const Log& log, const Admission& admission,
                            const fs::path& base);

}  // namespace kerndock::registry
