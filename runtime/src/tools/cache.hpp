#pragma once

// `kerndock cache`: listing, clearing and warming the cache of compiled code.

#include <cstdint>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "compile/cache.hpp"
#include "kerndock/config.hpp"

namespace kerndock::tools {

struct CacheReport {
  fs::path folder;
  /// What it holds; or, if it was cleared, what it held.
  std::vector<compile::Cache::Entry> entries;
  bool cleared = false;

  [[nodiscard]] std::uint64_t bytes() const {
    std::uint64_t total = 0;
    for (const compile::Cache::Entry& entry : entries) total += entry.bytes;
    return total;
  }
};

struct WarmOptions {
  /// A source plugin, or a folder of them.
  fs::path plugins;
  /// Such as `sm_90`, or `cpu`. With none, the configured device's.
  std::vector<std::string> archs;
  Progress::Listener progress;
};

CacheReport list_cache(const Config& config);
CacheReport clear_cache(const Config& config);

/// Compiles every file that isn't cached yet. It needs no GPU. Throws if the cache can't be
/// written.
CacheReport warm_cache(const Config& config, const WarmOptions& options);

}  // namespace kerndock::tools
