#pragma once

// `kerndock new`: starting a plugin, from the template or from existing kernels.

#include <string>
#include <vector>

#include "base/file.hpp"
#include "base/progress.hpp"

namespace kerndock::tools {

struct NewOptions {
  /// The plugin is named after it.
  fs::path folder;
  /// A .cu, .ptx, .cubin or .fatbin file to draft the manifest from. Empty for the template's.
  fs::path from;
  /// More .cu files, to link with it.
  std::vector<fs::path> linked;
  /// nvcc's, for a .cu file.
  std::vector<std::string> flags;
  /// Reads a .cu file with the host compiler, even if there is an nvcc.
  bool cpu_only = false;
  /// Leaves every kernel loose, without analysing it.
  bool no_infer = false;
  Progress::Listener progress;
};

struct NewReport {
  struct Loose {
    std::string kernel;
    std::string reason;
  };

  std::string plugin;
  fs::path folder;
  std::vector<std::string> files;
  std::vector<std::string> kernels;
  std::vector<std::string> globals;
  /// Those whose schemas were inferred.
  std::vector<std::string> inferred;
  /// Those for which that was tried in vain.
  std::vector<Loose> loose;
  std::vector<std::string> warnings;
};

/// Makes a plugin project. It keeps a pyproject.toml that is there, and writes nothing if it would
/// replace any other file with another. It forks, and must be called before the process has used a
/// GPU.
NewReport new_plugin(const NewOptions& options);

}  // namespace kerndock::tools
