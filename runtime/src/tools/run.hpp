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
  std::vector<Assignment> values;
  /// Set before the call. A bare name is one of the kernel's own plugin.
  std::vector<Assignment> globals;
  Launch launch;
};

struct RunReport {
  std::string device;
  std::vector<Output> outputs;
  std::vector<std::string> warnings;
};

/// A kernel's name, or `FILE:KERNEL`.
Kernel find_kernel(const Runtime& runtime, const std::string& name);
/// The values, read for `kernel`. It refers to `options`.
CommandLineCall read_call(const Kernel& kernel, const RunOptions& options);
void set_globals(const Runtime& runtime, Stream& stream, const Kernel& kernel,
                 const RunOptions& options);

/// Makes one call, and writes the outputs that were given a file.
RunReport run_kernel(const Config& config, const RunOptions& options);

}  // namespace kerndock::tools
