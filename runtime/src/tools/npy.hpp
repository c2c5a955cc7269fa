#pragma once

// NumPy's file format.

#include <string>

#include "base/file.hpp"
#include "tools/array.hpp"

namespace kerndock {

/// Reads versions 1 to 3, in either byte order, and C or Fortran order.
Array parse_npy(std::string bytes);

/// NumPy has no bf16, so those are written as f32.
void write_npy(const fs::path& path, const Array& array);

}  // namespace kerndock
