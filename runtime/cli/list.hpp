#pragma once

// What `kerndock list` prints. `inspect` shows a schema in the same way.

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <vector>

#include "kerndock/plugin_info.hpp"

namespace kerndock::cli {

void print(const PluginInfo& plugin, std::ostream& out);
void print(const std::vector<PluginInfo>& plugins, std::ostream& out);

nlohmann::ordered_json schema_to_json(const KernelInfo& kernel);
nlohmann::ordered_json listing_to_json(const std::vector<PluginInfo>& plugins);

}  // namespace kerndock::cli
