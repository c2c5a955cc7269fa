#pragma once

// Turning a plugin's source files into images, for each kind of plugin that has any.

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compile/includes.hpp"
#include "registry/plugin.hpp"

namespace kerndock::registry {

compile::JitTarget target_of(const backend::DeviceInfo& device);

/// The files that `source` reaches. Empty if it can't be read, which compiling it will report.
compile::Includes reach_of(const compile::Sources& files, const std::string& source,
                           const manifest::BuildSettings& build,
                           std::span<const std::string> linked = {});

/// Compiles some of a plugin's files for one device.
struct SourceLoader {
  const compile::Sources& files;
  const backend::DeviceInfo& device;
  const compile::Jit& jit;
  bool is_isolated;
  /// What each file's code was made from, by the file and the device's architecture.
  std::map<std::pair<std::string, int>, std::string> inputs{};

  std::vector<image::Image> load(const manifest::Manifest& manifest,
                                 std::span<const std::string> sources);
};

}  // namespace kerndock::registry
