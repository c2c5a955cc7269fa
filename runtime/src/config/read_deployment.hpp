#pragma once

// Reading a deployment file.

#include "base/file.hpp"
#include "kerndock/config.hpp"

namespace kerndock::config {

/// The defaults, with what the file sets. Throws `FILE:LINE: ...` at the first thing that is wrong.
Config read_deployment(const fs::path& path);

}  // namespace kerndock::config
