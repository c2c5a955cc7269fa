#pragma once

// Plugins and kernels as `list` and `inspect` give them to programs.

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <vector>

#include "kerndock/plugin_info.hpp"

namespace kerndock::cli {

/// On one line.
void write_json(const nlohmann::ordered_json& json, std::ostream& out);

/// JSON has no NaN or infinity, so those are strings.
nlohmann::ordered_json number_to_json(double value);

/// Without its kernels.
nlohmann::ordered_json plugin_to_json(const PluginInfo& plugin);
nlohmann::ordered_json schema_to_json(const KernelInfo& kernel);
nlohmann::ordered_json listing_to_json(const std::vector<PluginInfo>& plugins);

}  // namespace kerndock::cli
