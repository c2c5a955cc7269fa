#pragma once

// Which kernels `check` was asked for, and which plugins it needs at hand for them.

#include <set>
#include <string>
#include <vector>

#include "registry/registry.hpp"

namespace kerndock::tools::check {

class Subject {
 public:
  /// `name` is a kernel's, a plugin's or a path. For a path it has `config` offer the plugins
  /// there, and no others unless those require some.
  Subject(std::string name, Config& config);

  /// Where else it looks for plugins.
  [[nodiscard]] const std::vector<fs::path>& other_paths() const { return other_paths_; }
  /// All of them, if `only` is empty. The registry has that config.
  [[nodiscard]] std::vector<registry::KernelEntry*> kernels(const registry::Registry& registry,
                                                            const std::string& only) const;

 private:
  std::string name_;
  std::vector<fs::path> other_paths_;
  std::set<std::string> plugins_;  ///< Those at its path, if it is one.
};

}  // namespace kerndock::tools::check
