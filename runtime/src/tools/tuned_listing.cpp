#include "tools/tuned_listing.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "registry/kernel_tuning.hpp"

namespace kerndock::tools {

std::vector<TunedStatus> list_tuned(const registry::LoadedPlugin& plugin) {
  std::vector<TunedStatus> all;
  for (const config::TunedEntry& entry : plugin.tuned()) {
    all.push_back({entry, registry::why_passed_over(entry, plugin)});
  }
  return all;
}

std::vector<TunedStatus> list_tuned(const registry::Registry& registry) {
  std::vector<TunedStatus> all;
  std::set<std::string> plugins;
  for (const registry::KernelEntry* kernel : registry.kernels()) {
    if (!plugins.insert(kernel->plugin.name()).second) continue;
    std::ranges::move(list_tuned(kernel->plugin), std::back_inserter(all));
  }
  for (const config::TunedEntry& entry : registry.tuned()) {
    const auto has_it = [&](const std::string& plugin) { return entry.is_of_plugin(plugin); };
    if (std::ranges::none_of(plugins, has_it)) all.push_back({entry, "its plugin is not on offer"});
  }
  return all;
}

ConfigReport describe_config(const Config& config) {
  ConfigReport report{config::list_settings(config), {}, {}};
  if (config.tuning_file.empty()) return report;
  try {
    const Log quiet(LogLevel::off);
    report.tuned = list_tuned(registry::Registry(config, quiet));
  } catch (const Error& error) {
    report.warnings.push_back(text("no runtime could start with this: {}", error.what()));
  }
  return report;
}

}  // namespace kerndock::tools
