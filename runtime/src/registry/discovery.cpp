#include "registry/discovery.hpp"

#include <algorithm>
#include <optional>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "config/settings.hpp"
#include "registry/built_plugin.hpp"
#include "registry/lock.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock::registry {
namespace {

bool is_source_plugin(const fs::path& folder) {
  return is_file(folder / manifest::manifest_file_name);
}

class Search {
 public:
  Search(const Config& config, const Log& log) : config_(config), log_(log) {}

  Discovered run() && {
    if (!config_.lock_file.empty()) lock_ = read_lock(config_.lock_file);
    for (const fs::path& path : config_.plugin_paths) search(path);
    for (const kerndock_plugin* tables : static_plugins()) {
      offer("a static plugin", [&] { return read_static_plugin(*tables); });
    }
    bundled_ = true;
    if (config_.bundled_plugins && is_folder(bundled_plugin_folder())) {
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
      return offer(path, [&] { return read_source_plugin(path); });
    }
    if (is_file(path)) {
      return offer(path, [&] {
        std::unique_ptr<Plugin> plugin = read_library_plugin(path);
        if (plugin) return plugin;
        fail(Code::bad_plugin, "{}: it has no .kerndock section, so is no plugin", path.native());
      });
    }
    if (!succeeds(path, [&] { check_private(path); })) return;
    for (const fs::path& entry : list_folder(path)) {
      // Other libraries may lie among the plugins, such as ones that they need.
      if (entry.native().ends_with(".so")) {
        offer(entry, [&] { return read_library_plugin(entry); });
      } else if (is_source_plugin(entry)) {
        offer(entry, [&] { return read_source_plugin(entry); });
      }
    }
  }

  /// One plugin that is damaged spoils no other.
  template <class Action>
  bool succeeds(const std::string& subject, const Action& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      found_.problems.emplace_back(error.what());
    } catch (const std::exception& error) {
      found_.problems.push_back(text("{}: {}", subject, error.what()));
    }
    log_.warn("leaving out {}", found_.problems.back());
    return false;
  }

  /// Takes the plugin that `read` returns, if there is one and the deployment admits it.
  template <class Read>
  void offer(const std::string& subject, const Read& read) {
    succeeds(subject, [&] {
      std::unique_ptr<Plugin> plugin = read();
      if (!plugin || !is_wanted(plugin->manifest())) return;
      if (plugin->needs_compiling() && !config_.jit) {
        fail(Code::bad_plugin, "{}: it is a source plugin, and jit.enabled is false",
             plugin->location());
      }
      check_files_are_private(*plugin);
      take(lock_ ? hold_to(*lock_, std::move(plugin)) : std::move(plugin));
    });
  }

  [[nodiscard]] bool is_wanted(const manifest::Manifest& manifest) const {
    return std::any_of(manifest.kernels.begin(), manifest.kernels.end(),
                       [&](const schema::KernelSchema& kernel) {
                         return config::admits(config_, manifest.name, kernel.name);
                       });
  }

  /// In a sticky folder, such as /tmp, others can add files but not replace them.
  void check_private(const fs::path& path, bool sticky_will_do = false) const {
    const FileStatus status = file_status(path).value_or(FileStatus{});
    if (config_.allow_world_writable || !status.anyone_may_write ||
        (status.is_sticky && sticky_will_do)) {
      return;
    }
    fail(Code::bad_plugin,
         "{}: it is world-writable; run chmod o-w on it, or set plugins.allow_world_writable",
         path.native());
  }

  void check_files_are_private(const Plugin& plugin) const {
    if (plugin.needs_compiling()) {
      check_private(plugin.location());
      check_private(plugin.manifest().origin);
    }
    for (const fs::path& file : plugin.files()) {
      check_private(file);
      check_private(file.parent_path(), true);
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

  const Config& config_;
  const Log& log_;
  std::optional<Lock> lock_;
  Discovered found_;
  std::unordered_map<std::string, const Plugin*> by_name_;
  bool bundled_ = false;
};

}  // namespace

Discovered discover_plugins(const Config& config, const Log& log) {
  return Search(config, log).run();
}

}  // namespace kerndock::registry
