#pragma once

#include "image/image.hpp"

namespace kerndock {

/// Whether a cubin or PTX has a `__device__` variable, through which its kernels could pass data
/// that their schemas don't show. It is true where that can't be told.
bool has_writable_globals(const Image& image);

}  // namespace kerndock
