#pragma once

// The driver's own assembler, which is there wherever a GPU is.

#include <string>

#include "backend/cuda/gpu.hpp"

namespace kerndock::backend::cuda {

/// As `Device::assemble`.
std::string assemble(const Gpu& gpu, const std::string& ptx);

}  // namespace kerndock::backend::cuda
