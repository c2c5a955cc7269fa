#pragma once

// What a manifest asks of the compilers and the linker.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock::manifest {

/// How `flags` has any of the ways to ask for device linking.
inline constexpr const char* linking_flag = "-rdc=true";

/// The `[build]` table. Flags that the preprocessor reads are sorted out of `flags`, so that every
/// compiler can be given them.
struct BuildSettings {
  std::vector<std::string> include;
  /// Folders of this machine that flags name. Like a compiler's own, they come after the plugin's,
  /// and no lock covers them.
  std::vector<std::string> outside_include;
  /// Headers that come before each source.
  std::vector<std::string> pre_include;
  /// These come after Kerndock's and the compiler's own headers, which they could spoil.
  std::vector<std::string> defines;
  /// For nvcc. Those about macros are spelled `-DNAME` or `-UNAME`, and the standard `-std=NAME`.
  std::vector<std::string> flags;
  std::vector<std::string> archs;
  std::vector<std::string> link;
  /// Whether CPU code is required, or not wanted. Unset, it is built where it can be.
  std::optional<bool> cpu;
  /// `cpu = "source"`: required, and not by way of PTX.
  bool cpu_from_source = false;
  /// Whether a built plugin carries the files of its kernels that have constants.
  bool embed_sources = true;
};

/// Throws unless `define` is `NAME` or `NAME=VALUE`, and can't reach past its own line.
void check_define(std::string_view define);
bool is_define(std::string_view define);

/// What comes before the parameters or the value.
std::string_view macro_name(std::string_view define);
/// Removes each of `defines` that is of the same macro as `define`.
void erase_define(std::vector<std::string>& defines, std::string_view define);

/// Whether a macro, such as `NDEBUG` or `_GNU_SOURCE`, is meant for standard headers or CUDA's.
bool configures_libraries(std::string_view name);

}  // namespace kerndock::manifest
