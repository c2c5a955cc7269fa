#pragma once

// Questions about a `Config`: its values, where each came from, and which kernels it admits.

#include <string>
#include <string_view>
#include <vector>

#include "kerndock/config.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::config {

struct Setting {
  std::string key;
  std::string value;  ///< As TOML.
  std::string origin;
};

/// Every key of a deployment file, with the value that `config` has for it.
std::vector<Setting> list_settings(const Config& config);

/// `deploy.toml:7`, a variable's name, or else the key itself: what to blame for a setting.
std::string origin_of(const Config& config, const std::string& key);
/// The key that an override stands under.
std::string key_of(const KernelOverride& tuning);

/// Whether a pattern of `allow` or `deny` matches the plugin's name, or the kernel's full one.
bool covers(const std::string& pattern, std::string_view plugin, std::string_view kernel);
/// Whether `allow` spells the plugin's name out, where a wildcard could only happen to match it.
bool allows_by_name(const Config& config, const std::string& plugin);
/// Whether `allow` and `deny` let a kernel be offered.
bool admits(const Config& config, std::string_view plugin, std::string_view kernel);
/// Whether `deny` names it.
bool denies(const Config& config, std::string_view plugin, std::string_view kernel);

bool isolates(const Config& config, const std::string& plugin);

/// Its pipelines, as the kernels of a plugin. There may be none.
manifest::Manifest read_pipelines(const Config& config);

}  // namespace kerndock::config
