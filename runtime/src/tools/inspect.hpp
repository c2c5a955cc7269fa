#pragma once

// `kerndock inspect`: a plugin's or a file's schemas, images and functions.

#include <optional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "image/cubin.hpp"
#include "kerndock/config.hpp"
#include "manifest/manifest.hpp"
#include "tools/tuned_listing.hpp"

namespace kerndock::tools {

struct InspectOptions {
  /// A kernel's or a plugin's name, or the path of a plugin, a cubin, a fatbin or PTX.
  std::string subject;
  /// Asks for the PTX in place of the figures.
  bool ptx = false;
  /// A folder to write the images to. Empty for none.
  fs::path extract;
};

/// How full a kernel keeps a multiprocessor of the GPU at hand.
struct Occupancy {
  std::string device;
  int block = 0;
  int blocks = 0;
  double fraction = 0;
};

/// One kernel in one image.
struct FunctionReport {
  std::string entry;  ///< Mangled.
  std::vector<image::ParameterPlace> parameters;
  /// PTX has none until it is assembled.
  std::optional<image::Resources> resources;
  std::optional<Occupancy> occupancy;
  /// What deserves a look, in plain words.
  std::vector<std::string> notes;
  image::LaunchRules rules;
};

struct ImageReport {
  image::Image image;
  /// `sm_90`, or `compute_90` for PTX that has not been assembled.
  std::string arch;
  std::uint64_t constant_variable_bytes = 0;
  std::vector<FunctionReport> functions;
};

struct InspectReport {
  std::string location;
  /// A plugin's, cut down to the one kernel where one was named.
  std::optional<manifest::Manifest> manifest;
  std::vector<TunedStatus> tuned;
  std::vector<ImageReport> images;
  /// Set if that was asked for.
  std::optional<std::string> ptx;
  std::vector<fs::path> extracted;
  std::vector<std::string> warnings;
};

/// It reads files, and runs none of a plugin's code.
InspectReport inspect(const Config& config, const InspectOptions& options);

}  // namespace kerndock::tools
