#include "config/versions.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::config {
namespace {

constexpr std::string_view wildcards = "*?[]!^";

manifest::VersionRange read_range(std::string_view pattern, std::string_view spelling) try {
  return manifest::VersionRange(spelling);
} catch (const Error& error) {
  fail(Code::bad_config, "{}{:.128}: {}", versions_prefix, pattern, error.what());
}

}  // namespace

VersionRule::VersionRule(std::string_view name_or_pattern, std::string_view spelled_range)
    : pattern(name_or_pattern), range(read_range(name_or_pattern, spelled_range)) {
  std::string name = pattern;
  std::replace_if(
      name.begin(), name.end(), [](char c) { return wildcards.find(c) != std::string_view::npos; },
      '_');
  if (!manifest::is_plugin_name(name)) {
    fail(Code::bad_config, "plugins.versions: '{:.128}' is not a plugin's name or a pattern",
         pattern);
  }
}

bool VersionRule::is_pattern() const { return !manifest::is_plugin_name(pattern); }

std::string VersionRule::key() const {
  return text("{}{}", versions_prefix, is_pattern() ? json_string(pattern) : pattern);
}

std::vector<VersionRule> version_rules(const Config& config) {
  if (config.versions.size() > max_version_rules) {
    fail(Code::bad_config, "plugins.versions has {} keys, but the limit is {}",
         config.versions.size(), max_version_rules);
  }
  std::vector<VersionRule> rules;
  for (const auto& [pattern, range] : config.versions) rules.emplace_back(pattern, range);
  const auto weight = [](const VersionRule& rule) {
    return std::pair(!rule.is_pattern(), rule.pattern.size());
  };
  std::stable_sort(rules.begin(), rules.end(), [&](const VersionRule& a, const VersionRule& b) {
    return weight(a) > weight(b);
  });
  return rules;
}

}  // namespace kerndock::config
