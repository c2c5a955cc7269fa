#include "config/settings.hpp"

#include <algorithm>
#include <utility>

#include "config/keys.hpp"
#include "config/versions.hpp"

namespace kerndock::config {
namespace {

std::string spell(const std::string& value) { return json_string(value); }
std::string spell(const fs::path& value) { return spell(value.native()); }
std::string spell(bool value) { return value ? "true" : "false"; }
std::string spell(std::uint64_t value) { return std::to_string(value); }
std::string spell(int value) { return std::to_string(value); }
std::string spell(Duration value) { return text("\"{}s\"", value.count()); }
template <class Item>
std::string spell(const std::vector<Item>& items) {
  std::vector<std::string> words;
  for (const Item& item : items) words.push_back(spell(item));
  return "[" + join(words, ", ") + "]";
}

bool any_matches(const std::vector<std::string>& patterns, std::string_view plugin,
                 std::string_view kernel) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return covers(pattern, plugin, kernel); });
}

}  // namespace

std::string key_of(const KernelOverride& tuning) {
  return text("kernels.{}{}{}.block", spell(tuning.kernel), tuning.arch.empty() ? "" : ".",
              tuning.arch);
}

std::string origin_of(const Config& config, const std::string& key) {
  return config.origins.contains(key) ? config.origins.at(key) : key;
}

std::vector<Setting> list_settings(const Config& config) {
  std::vector<Setting> settings;
  const auto add = [&](const std::string& key, std::string value) {
    settings.push_back(
        {key, std::move(value), config.origins.contains(key) ? config.origins.at(key) : "default"});
  };
  for (const Key& key : keys) {
    std::visit([&](auto member) { add(key.spelling(), spell(config.*member)); }, key.member);
  }
  for (const VersionRule& rule : version_rules(config)) {
    add(rule.key(), spell(rule.range.spelling()));
  }
  for (const auto& [alias, kernel] : config.aliases) add("aliases." + alias, spell(kernel));
  for (const KernelOverride& tuning : config.overrides) {
    add(key_of(tuning), text("[{}, {}, {}]", tuning.block.x, tuning.block.y, tuning.block.z));
  }
  for (const schema::KernelSchema& pipeline : read_pipelines(config).kernels) {
    std::vector<std::string> steps;
    for (const schema::Step& step : pipeline.signatures.front().steps) {
      steps.push_back(step.spelling);
    }
    settings.push_back({pipeline.full_name + ".steps", spell(steps),
                        text("{}:{}", origin_of(config, "pipelines"), pipeline.line)});
  }
  return settings;
}

bool covers(const std::string& pattern, std::string_view plugin, std::string_view kernel) {
  return matches(pattern, std::string(plugin)) || matches(pattern, text("{}.{}", plugin, kernel));
}

bool allows_by_name(const Config& config, const std::string& plugin) {
  return std::ranges::any_of(config.allow, [&](const std::string& pattern) {
    return pattern == plugin || pattern.starts_with(plugin + ".");
  });
}

bool admits(const Config& config, std::string_view plugin, std::string_view kernel) {
  return (config.allow.empty() || any_matches(config.allow, plugin, kernel)) &&
         !denies(config, plugin, kernel);
}

bool denies(const Config& config, std::string_view plugin, std::string_view kernel) {
  return any_matches(config.deny, plugin, kernel);
}

bool isolates(const Config& config, const std::string& plugin) {
  return std::ranges::any_of(config.isolate,
                             [&](const std::string& pattern) { return matches(pattern, plugin); });
}

manifest::Manifest read_pipelines(const Config& config) {
  if (config.pipelines.empty()) return {};
  return manifest::parse_pipelines(config.pipelines, origin_of(config, "pipelines"));
}

}  // namespace kerndock::config
