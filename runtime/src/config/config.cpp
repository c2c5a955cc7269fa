#include "kerndock/config.hpp"

#include "base/system.hpp"
#include "base/text.hpp"

namespace kerndock {

Config Config::from_environment() {
  Config config;
  config.device = environment("KERNDOCK_DEVICE").value_or(config.device);
  config.log_level = environment("KERNDOCK_LOG").value_or(config.log_level);
  config.cache_folder = environment("KERNDOCK_CACHE").value_or("");
  const std::string paths = environment("KERNDOCK_PLUGINS").value_or("");
  for (const std::string_view path : split(paths, ':')) {
    // An empty item doesn't mean the working directory, as it would in PATH.
    if (!path.empty()) config.plugin_paths.emplace_back(path);
  }
  return config;
}

}  // namespace kerndock
