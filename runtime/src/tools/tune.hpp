#pragma once

// `kerndock tune`: searching for one call, or for each that a host has noted.

#include <optional>
#include <string>
#include <vector>

#include "kerndock/tuning.hpp"
#include "tools/run.hpp"

namespace kerndock::tools {

struct TuneCommand {
  /// With `shapes`, it has no values, and its kernel may be empty for every one.
  RunOptions call;
  fs::path shapes;
  TuneOptions options;
};

struct TuneCommandReport {
  std::vector<TuneReport> searches;
  fs::path file;
  bool is_of_shapes = false;
  /// Why each call of a file of shapes couldn't be tuned. They are among the warnings too.
  std::vector<std::string> problems{};
  std::vector<std::string> warnings{};

  [[nodiscard]] bool failed() const { return !problems.empty(); }
};

TuneCommandReport tune_kernels(Config config, const TuneCommand& command);

}  // namespace kerndock::tools
