#pragma once

// Compiling a whole plugin ahead of time, into the images that are then linked.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/progress.hpp"
#include "compile/cpu/object_code.hpp"
#include "compile/gpu/gpu_code.hpp"
#include "image/target.hpp"

namespace kerndock::compile {

/// One configuration of a kernel, which is wanted for one kind of device.
struct TunedCode {
  manifest::Manifest configured;
  std::string arch;  ///< `sm_90` or `cpu`.
};

struct CompileSettings {
  HostTools host;
  /// Without it, no .cu file is compiled for a GPU.
  std::optional<Nvcc> nvcc;
  std::vector<image::Target> targets;
  /// What makes the PTX that the CPU's code is translated from. Without it, that is from source.
  std::optional<GpuCompiler> ptx_compiler;
  /// If not, a file may fail on some targets, with a warning, as long as it compiles for one.
  bool every_target_needed = false;
  std::vector<TunedCode> tuned;  ///< No two have the same code for one `arch`.
  Progress::Listener progress;
};

struct CompiledPlugin {
  /// Ready for compile/link.hpp.
  std::vector<image::Image> images;
  std::vector<std::string> warnings;
  std::set<fs::path> dependencies;
};

/// Whether `target` is one that a GPU of that `DeviceInfo::target` has as its own.
inline bool is_for(image::Target target, const std::string& arch) {
  return image::Target{target.arch}.name() == arch;
}

/// Compiles every file of a manifest for every target, on all cores. `folder` is the manifest's.
CompiledPlugin compile_plugin(const manifest::Manifest& manifest, const fs::path& folder,
                              const CompileSettings& settings);

}  // namespace kerndock::compile
