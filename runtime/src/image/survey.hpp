#pragma once

// Looking over an image before it is loaded, for its writable globals and parameter counts.

#include <cstddef>
#include <map>
#include <string>

#include "image/image.hpp"

namespace kerndock::image {

/// What loading a cubin or PTX needs to know, and the driver doesn't say. The defaults are for an
/// image that can't be read.
struct Survey {
  /// Whether it has a `__device__` variable, through which its kernels could pass data that their
  /// schemas don't show.
  bool has_writable_globals = true;
  /// By kernel.
  std::map<std::string, std::size_t> parameter_counts{};
};

Survey survey(const Image& image);

}  // namespace kerndock::image
