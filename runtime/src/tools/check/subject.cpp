#include "tools/check/subject.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace kerndock::tools::check {
namespace {

bool is_path(const std::string& subject) {
  return subject.find('/') != std::string::npos || is_file(subject) ||
         is_file(fs::path(subject) / manifest::manifest_file_name);
}

}  // namespace

Subject::Subject(std::string name, Config& config)
    : name_(std::move(name)), other_paths_(config.plugin_paths) {
  if (!is_path(name_)) return;
  config.plugin_paths = {name_};
  const bool has_bundled = std::exchange(config.bundled_plugins, false);
  // These name other plugins.
  config.aliases.clear();
  config.overrides.clear();
  config.preload.clear();
  config.pipelines.clear();

  const registry::Discovered found = registry::discover_plugins(config, Log(LogLevel::off));
  for (const std::string& problem : found.problems) fail(Code::bad_plugin, "{}", problem);
  if (found.plugins.empty()) fail(Code::not_found, "there is no plugin in {}", name_);
  bool needs_others = false;
  for (const registry::Discovered::Found& each : found.plugins) {
    plugins_.insert(each.plugin->manifest().name);
    needs_others = needs_others || !each.plugin->manifest().requirements.empty();
  }
  if (!needs_others) other_paths_.clear();
  config.plugin_paths.insert(config.plugin_paths.end(), other_paths_.begin(), other_paths_.end());
  config.bundled_plugins = has_bundled && needs_others;
}

std::vector<registry::KernelEntry*> Subject::kernels(const registry::Registry& registry,
                                                     const std::string& only) const {
  std::vector<registry::KernelEntry*> all =
      plugins_.empty() ? registry.kernels_called(name_) : registry.kernels();
  if (!plugins_.empty()) {
    std::set<std::string> missing = plugins_;
    std::erase_if(all, [&](const registry::KernelEntry* entry) {
      missing.erase(entry->plugin.name());
      return !plugins_.contains(entry->plugin.name());
    });
    if (!missing.empty()) fail(Code::bad_plugin, "{}", join(registry.problems(), "\n"));
  }
  if (only.empty()) return all;
  const auto wanted = std::ranges::find_if(
      all, [&](const registry::KernelEntry* entry) { return entry->schema.name == only; });
  return {wanted != all.end() ? *wanted : &registry.kernel(only)};
}

}  // namespace kerndock::tools::check
