#pragma once

// The tuning file: the configuration that won for each kernel, device and size.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "schema/constants.hpp"

namespace kerndock::config {

inline constexpr std::size_t max_tuning_bytes = std::size_t{4} << 20;

struct TunedEntry {
  std::string kernel;  ///< Its full name.
  schema::Choice choice;
  std::string device;  ///< The model.
  std::string arch;    ///< `sm_90` or `cpu`.
  NamedIntegers sizes;
  bool is_exact = false;  ///< It is for no other sizes, since it could be tried at none.
  std::string code;       ///< The `registry::code_sum` of what was tried.
  double microseconds = 0;
  double default_microseconds = 0;
  std::string origin{};  ///< `FILE:LINE`. It is not written.

  [[nodiscard]] bool is_of_plugin(std::string_view name) const {
    return kernel.substr(0, kernel.find('.')) == name;
  }
};

/// Text with no keys has no entries. Throws `ORIGIN:LINE: ...` at the first thing that is wrong.
std::vector<TunedEntry> parse_tuning(std::string_view toml, const std::string& origin);
std::string spell_tuning(std::span<const TunedEntry> entries);

/// The bytes of a tuning file. Throws if it is missing or too large.
std::string read_tuning_bytes(const fs::path& path);
/// Its entries, from those.
std::vector<TunedEntry> decode_tuning(std::string bytes, const fs::path& path);

/// The entries of a file that need not be there yet. Throws if it is wrong, or can't be written.
std::vector<TunedEntry> open_tuning_file(const fs::path& path);
/// Adds `entry`, in place of any for the same function, device and sizes. Processes take turns.
void add_to_tuning_file(const fs::path& path, const TunedEntry& entry);

}  // namespace kerndock::config
