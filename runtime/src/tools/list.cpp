#include "tools/list.hpp"

#include "config/settings.hpp"
#include "registry/discovery.hpp"

namespace kerndock::tools {

std::vector<Listing> list_plugins(const Config& config) {
  const registry::Discovered found =
      registry::discover_plugins(config, Log(parse_log_level(config.log_level)));
  std::vector<Listing> listings;
  for (const auto& [plugin, bundled] : found.plugins) {
    manifest::Manifest& manifest =
        listings.emplace_back(Listing{plugin->manifest(), plugin->location()}).manifest;
    std::erase_if(manifest.kernels, [&](const schema::KernelSchema& kernel) {
      return !config::admits(config, manifest.name, kernel.name);
    });
  }
  return listings;
}

}  // namespace kerndock::tools
