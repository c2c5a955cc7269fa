#include "registry/discovery.hpp"

#include <system_error>
#include <unordered_map>
#include <utility>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "registry/built_plugin.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock {
namespace {

bool is_source_plugin(const fs::path& folder) { return is_file(folder / manifest_file_name); }

class Search {
 public:
  explicit Search(const Log& log) : log_(log) {}

  Discovered run(const Config& config) && {
    for (const fs::path& path : config.plugin_paths) search(path);
    for (const kerndock_plugin* tables : static_plugins()) {
      offer([&] { return read_static_plugin(*tables); });
    }
    bundled_ = true;
    if (config.bundled_plugins && is_folder(bundled_plugin_folder())) {
      search(bundled_plugin_folder());
    }
    return std::move(found_);
  }

 private:
  void search(const fs::path& given) {
    if (!is_folder(given) && !is_file(given)) {
      fail(Code::bad_config, "the plugin path '{}' is not a file or a folder", given.native());
    }
    const fs::path path = fs::absolute(given);
    if (is_source_plugin(path) || (is_file(path) && path.extension() == ".toml")) {
      return offer([&] { return read_source_plugin(path); });
    }
    if (is_file(path)) {
      return offer([&] {
        std::unique_ptr<Plugin> plugin = read_library_plugin(path);
        if (plugin) return plugin;
        fail(Code::bad_plugin, "{}: it has no .kerndock section, so is no plugin", path.native());
      });
    }
    for (const fs::path& entry : list_folder(path)) {
      // Other libraries may lie among the plugins, such as ones that they need.
      if (entry.native().ends_with(".so")) {
        offer([&] { return read_library_plugin(entry); });
      } else if (is_source_plugin(entry)) {
        offer([&] { return read_source_plugin(entry); });
      }
    }
  }

  /// Takes the plugin that `read` returns, if any. One that is damaged spoils no other.
  template <class Read>
  void offer(const Read& read) {
    try {
      if (std::unique_ptr<Plugin> plugin = read()) take(std::move(plugin));
    } catch (const Error& error) {
      log_.warn("leaving out {}", error.what());
      found_.problems.emplace_back(error.what());
    }
  }

  void take(std::unique_ptr<Plugin> plugin) {
    const auto [earlier, is_new] = by_name_.try_emplace(plugin->manifest().name, plugin.get());
    if (is_new) return found_.plugins.push_back({std::move(plugin), bundled_});
    std::error_code ignored;
    if (fs::equivalent(earlier->second->location(), plugin->location(), ignored)) return;
    log_.warn("two plugins are called {}: using {}, and not {}", earlier->first,
              earlier->second->location(), plugin->location());
  }

  const Log& log_;
  Discovered found_;
  std::unordered_map<std::string, const Plugin*> by_name_;
  bool bundled_ = false;
};

}  // namespace

Discovered discover_plugins(const Config& config, const Log& log) {
  return Search(log).run(config);
}

}  // namespace kerndock
