#pragma once

// What `kerndock inspect` is asked about, read from wherever it is.

#include <optional>
#include <string>
#include <vector>

#include "image/image.hpp"
#include "kerndock/config.hpp"
#include "manifest/manifest.hpp"
#include "tools/tuned_listing.hpp"

namespace kerndock::tools {

struct Subject {
  std::string location;
  std::optional<manifest::Manifest> manifest;
  std::vector<image::Image> images;
  /// Whether one kernel was named. The manifest and the images' symbols then have only that.
  bool is_one_kernel = false;
  std::vector<TunedStatus> tuned{};
};

Subject find_subject(Config config, const std::string& name_or_path);

}  // namespace kerndock::tools
