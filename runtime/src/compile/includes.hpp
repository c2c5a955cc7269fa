#pragma once

// Which files a source includes. NVRTC can't say, and a cache's key is needed before any compiler
// runs, so this reads the `#include` lines itself. It ignores `#if`, and so may find too much.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"

namespace kerndock::compile {

struct Includes {
  /// The source, then the user's files that it reaches.
  std::vector<fs::path> files;
  /// The other headers that those name, as they spell them.
  std::set<std::string> others;
  /// Changes with the content of any of those, and with the path, size or time of any other header
  /// that they name. It doesn't depend on where the user's files are.
  std::string fingerprint;
  /// False if some `#include` names its file through a macro, so that this may have missed one.
  bool complete = true;
};

Includes find_includes(const fs::path& source, std::span<const fs::path> user_folders,
                       std::span<const fs::path> system_folders);

/// A file's path, size and time, which stand for the content of what the user doesn't edit.
std::string stamp_of(const fs::path& file);

}  // namespace kerndock::compile
