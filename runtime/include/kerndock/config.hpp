#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "kerndock/export.hpp"

namespace kerndock {

/// What a `Runtime` is made from.
struct KERNDOCK_API Config {
  /// `auto` (the first GPU, or the CPU where there is none), `cpu`, `cuda` or `cuda:N`.
  std::string device = "auto";
  /// Plugins, or folders of them. Earlier paths come first.
  std::vector<std::filesystem::path> plugin_paths{};
  /// Whether the plugins that come with Kerndock are offered too, after those.
  bool bundled_plugins = true;
  /// `trace`, `debug`, `info`, `warn`, `error` or `off`. The log goes to standard error.
  std::string log_level = "warn";
  /// Where source plugins' compiled code is kept. Empty for `kerndock` in the user's XDG cache.
  std::filesystem::path cache_folder{};
  /// In bytes. Past it, what was used longest ago is dropped.
  std::uint64_t cache_limit = std::uint64_t{1} << 30;
  /// The most bytes of buffers that may be live on each device. 0 is no limit.
  std::uint64_t memory_limit = 0;

  /// The defaults, overridden by the `KERNDOCK_*` environment variables.
  static Config from_environment();
};

}  // namespace kerndock
