#pragma once

// The CUDA back end's entry in the table.

#include "backend/device.hpp"

namespace kerndock::backend {

inline constexpr Capabilities cuda_capabilities{.runs_gpu_code = true, .has_graphs = true};

extern const Backend cuda_backend;

}  // namespace kerndock::backend
