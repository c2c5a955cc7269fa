#pragma once

// Opening a plugin's library in this process, and finding its host functions.

#include <span>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "image/image.hpp"

namespace kerndock::backend {

/// Loads a private copy of a plugin's library, which its images then keep open.
std::vector<image::Image> open_plugin_library(const InputFile& copy);

/// Those that were made from any of `sources`.
std::vector<image::Image> images_from(std::span<const image::Image> images,
                                      std::span<const std::string> sources);

/// The one with the host functions, among the images of their source. Throws if there is none.
const image::Image& host_image_of(std::span<const image::Image> images);
/// Throws unless it is a host function, with its parameters' sizes.
void check_is_host_function(const image::Symbol& symbol);

}  // namespace kerndock::backend
