#pragma once

// The keys of a deployment file that each set one field of a `Config`.

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/file.hpp"
#include "base/text.hpp"
#include "kerndock/config.hpp"

namespace kerndock::config {

using Duration = std::chrono::duration<double>;

struct Key {
  std::string_view table;  ///< Empty at the top level.
  std::string_view name;
  std::variant<std::string Config::*, bool Config::*, std::uint64_t Config::*, fs::path Config::*,
               std::vector<std::string> Config::*, std::vector<fs::path> Config::*, int Config::*,
               Duration Config::*>
      member;

  [[nodiscard]] std::string spelling() const {
    return table.empty() ? std::string(name) : text("{}.{}", table, name);
  }
};

inline constexpr std::array keys{
    Key{"", "device", &Config::device},
    Key{"", "sync", &Config::synchronous},
    Key{"plugins", "paths", &Config::plugin_paths},
    Key{"plugins", "bundled", &Config::bundled_plugins},
    Key{"plugins", "installed", &Config::installed_plugins},
    Key{"plugins", "installed_paths", &Config::installed_paths},
    Key{"plugins", "preload", &Config::preload},
    Key{"plugins", "allow", &Config::allow},
    Key{"plugins", "deny", &Config::deny},
    Key{"plugins", "lock", &Config::lock_file},
    Key{"plugins", "trust", &Config::trust},
    Key{"plugins", "allow_world_writable", &Config::allow_world_writable},
    Key{"plugins", "isolate", &Config::isolate},
    Key{"plugins", "timeout", &Config::timeout},
    Key{"plugins", "spare_workers", &Config::spare_workers},
    Key{"plugins", "exact_blame", &Config::exact_blame},
    Key{"plugins", "tuning", &Config::tuning_file},
    Key{"memory", "limit", &Config::memory_limit},
    Key{"jit", "enabled", &Config::jit},
    Key{"jit", "cache", &Config::cache_folder},
    Key{"jit", "cache_limit", &Config::cache_limit},
    Key{"graphs", "optimize", &Config::optimize_graphs},
    Key{"log", "level", &Config::log_level},
    Key{"log", "file", &Config::log_file},
    Key{"log", "trace", &Config::trace_file},
    Key{"log", "stats", &Config::stats},
    Key{"log", "shapes", &Config::shapes_file},
};

/// Reads `1048576`, `8GiB` or `1.5 GB`.
std::uint64_t parse_size(std::string_view key, const std::string& spelling);

/// Reads `2s`, `500 ms` or `0`.
Duration parse_duration(std::string_view key, const std::string& spelling);
int parse_number(std::string_view key, const std::string& spelling);

/// Throws if the device or the log's level is not one that there is, or as the next does.
void check_values(const Config& config);
/// Throws if a setting for isolation is out of range.
void check_isolation(const Config& config);

}  // namespace kerndock::config
