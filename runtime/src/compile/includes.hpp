#pragma once

// Which of the user's own files a source reaches. A lock and a cache's key are needed before any
// compiler runs, so this goes by the `#include` lines.

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compile/directives.hpp"
#include "compile/sources.hpp"
#include "compile/unit.hpp"
#include "manifest/build_settings.hpp"

namespace kerndock::compile {

struct Includes {
  /// The source, then the user's files that it reaches.
  std::vector<fs::path> files;
  /// The other headers that those name, as they spell them.
  std::set<std::string> others;
  /// The macros that those files define.
  std::set<std::string> macros;
  /// Changes with the content of any of those files. It doesn't depend on where they are.
  std::string fingerprint;
  /// False if a macro names a header, so that this may have missed one.
  bool complete = true;
};

/// For a file of a plugin, and any that are `linked` with it; a prebuilt one reaches only itself.
/// The paths are as `sources` takes them.
Includes find_includes(const Sources& sources, const fs::path& source,
                       const manifest::BuildSettings& build,
                       std::span<const std::string> linked = {});
Includes find_includes(const Sources& sources, const Unit& unit);

/// Of all the files that were found, one after another.
std::string text_of(const Sources& sources, const Includes& includes);

/// Where the user's headers are: the manifest's `include`, then its own `folder`.
std::vector<fs::path> include_folders(const manifest::BuildSettings& build, const fs::path& folder);

/// Those, and then the manifest's `outside_include`.
std::vector<fs::path> search_folders(const manifest::BuildSettings& build, const fs::path& folder);

/// The paths at which a compiler looks, in order, for a header that `file` names.
std::vector<fs::path> places_of(const HeaderName& header, const fs::path& file,
                                std::span<const fs::path> folders);

/// A file's path, size and time, which stand for the content of what the user doesn't edit.
std::string stamp_of(const fs::path& file);

}  // namespace kerndock::compile
