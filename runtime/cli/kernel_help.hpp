#pragma once

// What `run KERNEL --help` and `bench KERNEL --help` say of that kernel.

#include <string>

#include "kerndock/config.hpp"

namespace kerndock::cli {

/// Its parameters, doc and settings; or why it can't be found. It opens no GPU, and runs no
/// plugin's code.
std::string describe_kernel(Config config, const std::string& name);

}  // namespace kerndock::cli
