#pragma once

// `kerndock run`: making one call.

#include <string>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/launch.hpp"
#include "kerndock/runtime.hpp"
#include "tools/command_line_call.hpp"

namespace kerndock::tools {

struct RunOptions {
  /// A kernel's name, or `FILE:KERNEL` for one that has no manifest.
  std::string kernel;
  /// nvcc's, for such a file.
  std::vector<std::string> flags;
  std::vector<Assignment> values;
  /// Set before the call. A bare name is one of the kernel's own plugin.
  std::vector<Assignment> globals;
  Launch launch;
  /// With a `channel`, `run_kernel` makes a call for each.
  PictureOptions pictures;
  InputFiles files;
};

struct RunReport {
  std::string device;
  std::vector<Output> outputs;
  std::vector<std::string> warnings;
};

/// The file in `FILE:KERNEL`. Empty for a kernel's name.
std::string file_of(const std::string& kernel);
Kernel find_kernel(const Runtime& runtime, const RunOptions& options);
/// The values, read for `kernel`. It refers to `options`.
CommandLineCall read_call(const Kernel& kernel, const RunOptions& options);
void set_globals(const Runtime& runtime, Stream& stream, const Kernel& kernel,
                 const RunOptions& options);

/// Makes one call, and writes the outputs that were given a file.
RunReport run_kernel(const Config& config, const RunOptions& options);

}  // namespace kerndock::tools
