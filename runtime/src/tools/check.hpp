#pragma once

// `kerndock check`: testing kernels from their schemas alone. The parts are in check/.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/progress.hpp"
#include "kerndock/config.hpp"
#include "tools/check/report.hpp"

namespace kerndock::tools {

struct CheckOptions {
  /// A plugin's folder, library or name, or a kernel's name.
  std::string subject;
  /// If not empty, only this kernel of the plugin.
  std::string kernel;
  /// If set, only this case. They are counted from 1.
  std::optional<std::size_t> only_case;
  std::uint64_t seed = 1;
  /// Of each kernel's constants. If not set, enough for each value to be tried, from 4 to 8.
  std::optional<std::size_t> samples;
  /// Whether a kernel that is skipped fails the whole.
  bool strict = false;
  /// For each run of each case.
  unsigned seconds = 10;
  /// For running the cases of all kernels, and of each. One that runs out of time is skipped.
  std::chrono::steady_clock::duration time_in_all = std::chrono::steady_clock::duration::max();
  std::chrono::steady_clock::duration time_for_each = time_in_all;
  Progress::Listener progress;
};

/// It forks, and must be called before the process has used a GPU.
CheckReport check_kernels(Config config, const CheckOptions& options);

}  // namespace kerndock::tools
