#pragma once

// Sharing a GPU's memory with other processes, through the driver's virtual memory.

#include <memory>

#include "backend/cuda/gpu.hpp"
#include "backend/sharing.hpp"

namespace kerndock::backend::cuda {

/// Throws `unsupported` if the GPU or its driver can't.
std::unique_ptr<Sharing> make_sharing(std::shared_ptr<const Gpu> gpu);

}  // namespace kerndock::backend::cuda
