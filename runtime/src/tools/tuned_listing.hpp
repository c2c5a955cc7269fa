#pragma once

// Which tuned choices are in force, for `config`, `inspect` and `doctor`.

#include <string>
#include <vector>

#include "config/settings.hpp"
#include "config/tuning_file.hpp"
#include "registry/registry.hpp"

namespace kerndock::tools {

struct TunedStatus {
  config::TunedEntry entry;
  std::string problem;  ///< Why it is passed over. Empty if it is in force on its device.
};

/// The deployment's entries for the plugin, and those that it has built in.
std::vector<TunedStatus> list_tuned(const registry::LoadedPlugin& plugin);
/// The same for every plugin, and then the entries for plugins that are not on offer.
std::vector<TunedStatus> list_tuned(const registry::Registry& registry);

struct ConfigReport {
  std::vector<config::Setting> settings;
  std::vector<TunedStatus> tuned;  ///< Only with a tuning file.
  std::vector<std::string> warnings;
};

/// It opens no device, and runs none of the plugins' code.
ConfigReport describe_config(const Config& config);

}  // namespace kerndock::tools
