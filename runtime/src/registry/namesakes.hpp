#pragma once

// Telling apart plugins that have one name: where each was found, and which comes first.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "registry/plugin.hpp"

namespace kerndock::registry {

/// Where the search came upon a plugin.
struct Whereabouts {
  Standing standing = Standing::own;
  /// Which of that standing's paths. Static plugins come after all of the host's own.
  std::size_t path = 0;
  std::string entry{};                ///< The file or folder, with no link followed.
  std::vector<std::string> hidden{};  ///< The entries of the namesakes that it was preferred to.
  /// Its version, if `plugins.versions` chose it by that.
  std::optional<manifest::Version> rank{};

  /// That in which the search comes to them.
  [[nodiscard]] auto order() const { return std::tie(standing, path, entry); }
  /// Whether the search prefers what it finds at `other`.
  [[nodiscard]] bool comes_after(const Whereabouts& other) const;
};

std::string version_and_place(const Plugin& plugin);
/// `two plugins are called NAME: using ..., and not ...`
std::string describe_choice(const Plugin& chosen, const Plugin& other);
bool is_same_file(const Plugin& a, const Plugin& b);
/// What a plugin that can't be read is likely to be called: as its folder is, or its file.
std::string likely_name(const fs::path& entry);

}  // namespace kerndock::registry
