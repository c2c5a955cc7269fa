#pragma once

// The file of `log.shapes`: the calls that hosts have made, for `kerndock tune` to repeat.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace kerndock::config {

inline constexpr std::size_t max_shapes_bytes = std::size_t{4} << 20;

/// Its lists are of `NAME=VALUE` words, as `kerndock tune` takes them.
struct NotedCall {
  std::string kernel;
  std::vector<std::string> sizes;    ///< With its types and its null buffers.
  std::vector<std::string> scalars;  ///< The rest, as the first call with those sizes had them.

  /// Calls with the same one are tuned alike.
  [[nodiscard]] std::string key() const;
};

/// A file is any number of these, so that any process may add to it.
std::string spell_call(const NotedCall& call);

// These give the first call with each key.
std::vector<NotedCall> parse_shapes(std::string_view toml, const std::string& origin);
std::vector<NotedCall> read_shapes_file(const fs::path& path);

}  // namespace kerndock::config
