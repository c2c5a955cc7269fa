#pragma once

// Finding the plugins that a config offers, without running any.

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "kerndock/config.hpp"
#include "registry/admission.hpp"
#include "registry/namesakes.hpp"
#include "registry/plugin.hpp"
#include "registry/search_paths.hpp"

namespace kerndock::registry {

/// Each is a plugin's name and a kernel's.
using KernelNames = std::set<std::pair<std::string, std::string>>;

struct Discovered {
  struct Found {
    std::unique_ptr<Plugin> plugin;
    Whereabouts where{};
    /// False for an installed one, unless the lock names it or it is serving.
    bool is_asked_for = true;
  };

  /// In order of precedence, no two with one name.
  std::vector<Found> plugins;
  /// What was wrong with each plugin that had to be left out.
  std::vector<std::string> problems;
  /// The same for those that were not asked for, and so are no fault of the deployment.
  std::vector<std::string> passed_over;
  /// All that `allow` and `deny` were asked about. It is empty if they are.
  KernelNames screened;

  /// Returns `problem`, once it is in the list where it belongs.
  const std::string& leave_out(bool is_asked_for, std::string problem) {
    return (is_asked_for ? problems : passed_over).emplace_back(std::move(problem));
  }
};

/// A library, a source plugin's folder or a manifest, whatever a deployment would say of it.
std::unique_ptr<Plugin> read_plugin_at(const fs::path& path);

/// Finds the plugins on the paths, those in the executable, the bundled ones and the installed
/// ones. It runs none of their code. Throws only if the config is wrong, or one of its
/// `plugin_paths` can't be read. `serving` has the entries of those that are on offer already.
Discovered discover_plugins(const Config& config, const Log& log, const Admission& admission,
                            const SearchPaths& paths, const std::set<std::string>& serving = {});
/// The same with no installed ones, for a tool that works on the paths that it was given. It also
/// throws if the lock or a key can't be read.
Discovered discover_plugins(const Config& config, const Log& log);
/// Only those on `paths.own()[index]`.
Discovered discover_on_path(const Config& config, const Log& log, const Admission& admission,
                            const SearchPaths& paths, std::size_t index);

}  // namespace kerndock::registry
