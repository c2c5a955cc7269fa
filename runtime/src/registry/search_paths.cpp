#include "registry/search_paths.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace kerndock::registry {
namespace {

/// An empty one stays so, since it doesn't mean the working folder.
fs::path from_working_folder(const fs::path& path) {
  return path.empty() ? path : working_folder() / path;
}

}  // namespace

SearchPaths::SearchPaths(const Config& config)
    : own_(config.plugin_paths),
      own_limit_(own_.size() + max_added_paths),
      takes_installed_(config.installed_plugins) {
  for (const fs::path& folder : config.installed_paths) add_installed(folder);
}

fs::path SearchPaths::resolve(const fs::path& given) const {
  fs::path path = base_ / given;
  if (given.empty() || (!is_folder(path) && !is_file(path))) {
    fail(Code::bad_config, "the plugin path '{}' is not a file or a folder", given.native());
  }
  return path;
}

std::size_t SearchPaths::add(const fs::path& path) {
  const fs::path whole = resolve(from_working_folder(path));
  const auto known =
      std::ranges::find(own_, whole, [&](const fs::path& given) { return base_ / given; });
  if (known != own_.end()) return static_cast<std::size_t>(known - own_.begin());
  if (own_.size() == own_limit_) {
    fail(Code::bad_config, "can't add '{}': the limit is {} added paths", path.native(),
         max_added_paths);
  }
  own_.push_back(whole);
  return own_.size() - 1;
}

void SearchPaths::add_installed(const fs::path& folder) {
  const fs::path whole = from_working_folder(folder);
  if (!takes_installed_ || std::ranges::count(installed_, whole) != 0) return;
  if (installed_.size() == max_installed_paths) {
    fail(Code::bad_config, "there are more than the limit of {} installed packages' folders",
         max_installed_paths);
  }
  installed_.push_back(whole);
}

}  // namespace kerndock::registry
