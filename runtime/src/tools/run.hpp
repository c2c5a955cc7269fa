#pragma once

// `kerndock run`: making one call.

#include <map>
#include <string>
#include <vector>

#include "core/context.hpp"
#include "kerndock/config.hpp"
#include "kerndock/launch.hpp"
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
KernelSlot& find_kernel(const std::string& name, Context& context);
/// By their full names.
std::map<std::string, Array> read_globals(const RunOptions& options,
                                          const registry::KernelEntry& kernel,
                                          const Context& context);

/// Makes one call, and writes the outputs that were given a file.
RunReport run_kernel(const Config& config, const RunOptions& options);

}  // namespace kerndock::tools
