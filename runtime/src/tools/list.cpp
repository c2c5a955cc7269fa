#include "tools/list.hpp"

#include "registry/discovery.hpp"

namespace kerndock {

std::vector<Listing> list_plugins(const Config& config) {
  const Discovered found = discover_plugins(config, Log(parse_log_level(config.log_level)));
  std::vector<Listing> listings;
  for (const auto& [plugin, bundled] : found.plugins) {
    listings.push_back({plugin->manifest(), plugin->location()});
  }
  return listings;
}

}  // namespace kerndock
