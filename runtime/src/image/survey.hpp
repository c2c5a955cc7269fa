#pragma once

// Looking over an image before it is loaded, for its writable globals and its kernels' outlines.

#include <map>
#include <string>

#include "image/cubin.hpp"
#include "image/image.hpp"

namespace kerndock::image {

/// What loading a cubin or PTX needs to know, and the driver doesn't say. The defaults are for an
/// image that can't be read.
struct Survey {
  /// Whether it has a `__device__` variable, through which its kernels could pass data that their
  /// schemas don't show.
  bool has_writable_globals = true;
  std::map<std::string, KernelOutline> kernels{};
};

Survey survey(const Image& image);

/// Whether a variable in global memory is one of those that compilers make, and nothing writes.
bool is_never_written(std::string_view name, std::uint64_t bytes);

}  // namespace kerndock::image
