// Saying what a deployment's `allow` and `deny` lists do to the kernels that there are.

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "config/settings.hpp"
#include "registry/registry.hpp"

namespace kerndock::registry {

KernelNames Registry::known_kernels() const {
  KernelNames known = screened_;
  for (const Offered& offered : offered_) {
    for (const KernelEntry& entry : offered.plugin->kernels()) {
      known.emplace(offered.plugin->name(), entry.schema.name);
    }
  }
  return known;
}

std::string Registry::explain_screening(std::string_view name) const {
  std::string lines;
  for (const auto& known : known_kernels()) {
    const std::string full_name = text("{}.{}", known.first, known.second);
    if (name != full_name && name != known.second) continue;
    const auto denial = std::ranges::find_if(config_.deny, [&](const std::string& pattern) {
      return config::covers(pattern, known.first, known.second);
    });
    if (denial != config_.deny.end()) {
      lines += text("\n  {} matches {} in plugins.deny", full_name, json_string(*denial));
    } else if (!config::admits(config_, known.first, known.second)) {
      lines += text("\n  {} matches nothing in plugins.allow", full_name);
    }
  }
  return lines;
}

std::vector<std::string> Registry::idle_isolation() const {
  if (config_.isolate.empty()) return {};
  const std::lock_guard lock(mutex_);
  const KernelNames known = known_kernels();
  std::vector<std::string> notes;
  for (const std::string& pattern : config_.isolate) {
    const auto is_named = [&](const auto& each) { return matches(pattern, each.first); };
    if (std::ranges::any_of(known, is_named)) continue;
    notes.push_back(text("{} in plugins.isolate matches no plugin", json_string(pattern)));
  }
  return notes;
}

std::vector<std::string> Registry::idle_patterns() const {
  std::vector<std::string> notes = idle_isolation();
  const std::lock_guard lock(mutex_);
  const KernelNames known = known_kernels();
  const auto examine = [&](std::string_view key, const std::string& pattern) {
    const bool matches_some = std::ranges::any_of(
        known, [&](const auto& each) { return config::covers(pattern, each.first, each.second); });
    if (matches_some) return;
    notes.push_back(
        text("{} in {} matches no plugin, and no kernel's full name", json_string(pattern), key));
  };
  for (const std::string& pattern : config_.allow) examine("plugins.allow", pattern);
  for (const std::string& pattern : config_.deny) examine("plugins.deny", pattern);
  return notes;
}

}  // namespace kerndock::registry
