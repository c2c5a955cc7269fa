#pragma once

// `plugins.versions`: which versions of each plugin a deployment wants.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "kerndock/config.hpp"
#include "manifest/version.hpp"

namespace kerndock::config {

inline constexpr std::string_view versions_prefix = "plugins.versions.";
inline constexpr std::size_t max_version_rules = 1024;

struct VersionRule {
  /// Throws unless they are a plugin's name or a pattern, and a range.
  VersionRule(std::string_view name_or_pattern, std::string_view spelled_range);

  /// Unlike a requirement, `*` also takes what is not a version.
  [[nodiscard]] bool admits(std::string_view version) const {
    return range.is_any() || range.admits(version);
  }
  [[nodiscard]] bool is_pattern() const;
  /// As a deployment file spells it.
  [[nodiscard]] std::string key() const;

  std::string pattern;
  manifest::VersionRange range;
};

/// `config.versions`, with the most particular first: names, and then longer patterns.
std::vector<VersionRule> version_rules(const Config& config);

}  // namespace kerndock::config
