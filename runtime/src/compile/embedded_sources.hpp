#pragma once

// What a built plugin keeps of its sources, so that it can be tuned where it is deployed.

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compile/sources.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::compile {

/// Of the files themselves. docs/limits-and-security.md states it.
inline constexpr std::size_t max_embedded_bytes = std::size_t{4} << 20;
/// Of the text that holds them.
inline constexpr std::size_t max_embedded_text = 4 * max_embedded_bytes;

struct EmbeddedSources {
  /// The `source_sum` of each file that kernels name.
  std::map<std::string, std::string> sums;
  /// Those that kernels with constants reach.
  Sources::Files files;
};

/// A SHA-256 of a file, of the plugin's files that it reaches, and of how they are compiled. Line
/// ends make no difference. Throws if it can't be known which files those are.
std::string source_sum(const Sources& sources, const manifest::Manifest& manifest,
                       const std::string& file);

/// A kernel whose files can't be embedded gets one of `warnings`.
EmbeddedSources collect_sources(const manifest::Manifest& manifest, const Sources& sources,
                                std::vector<std::string>& warnings);

// It is TOML. The empty text has nothing.
std::string spell_embedded(const EmbeddedSources& embedded);
EmbeddedSources parse_embedded(std::string_view toml);

}  // namespace kerndock::compile
