#pragma once

// What a manifest asks of the compilers and the linker.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::manifest {

/// The `[build]` table.
struct BuildSettings {
  std::vector<std::string> include;
  std::vector<std::string> defines;
  std::vector<std::string> flags;
  std::vector<std::string> archs;
  std::vector<std::string> link;
  /// Whether CPU code is required, or not wanted. Unset, it is built where it can be.
  std::optional<bool> cpu;
};

/// Throws unless `define` is `NAME` or `NAME=VALUE`, and can't reach past its own line.
void check_define(std::string_view define);

}  // namespace kerndock::manifest
