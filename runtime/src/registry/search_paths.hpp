#pragma once

// Where a runtime looks for plugins: its config's paths, and those that it has been given since.

#include <cstddef>
#include <vector>

#include "base/file.hpp"
#include "kerndock/config.hpp"

namespace kerndock::registry {

inline constexpr std::size_t max_added_paths = 1024;
inline constexpr std::size_t max_installed_paths = 1024;

/// The lists only grow, so a path keeps its index, and what comes later hides nothing earlier.
class SearchPaths {
 public:
  explicit SearchPaths(const Config& config);

  /// Where the config's relative paths start.
  [[nodiscard]] const fs::path& base() const { return base_; }
  /// The config's, as it has them, and then the added ones.
  [[nodiscard]] const std::vector<fs::path>& own() const { return own_; }
  /// There are none if the config turns them off.
  [[nodiscard]] const std::vector<fs::path>& installed() const { return installed_; }

  /// Throws unless it is a file or a folder.
  [[nodiscard]] fs::path resolve(const fs::path& given) const;

  /// For these two, a relative path starts at the working folder. This returns its index in `own`.
  std::size_t add(const fs::path& path);
  void add_installed(const fs::path& folder);

 private:
  fs::path base_ = working_folder();
  std::vector<fs::path> own_;
  std::size_t own_limit_;
  bool takes_installed_;
  std::vector<fs::path> installed_;
};

}  // namespace kerndock::registry
