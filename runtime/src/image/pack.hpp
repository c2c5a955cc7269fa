#pragma once

// GPU images as bytes, for the cache.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "image/image.hpp"

namespace kerndock::image {

std::string pack_images(std::span<const Image> images);

/// Throws if `bytes` are not what `pack_images` made.
std::vector<Image> read_packed_images(std::string_view bytes);

}  // namespace kerndock::image
