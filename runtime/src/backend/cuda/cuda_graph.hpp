#pragma once

#include <memory>

#include "backend/cuda/gpu.hpp"

namespace kerndock::backend::cuda {

std::unique_ptr<DeviceGraph> make_graph(std::shared_ptr<const Gpu> gpu);

/// `graph` is from `make_graph`. Returns the names of its kernels, from `lasting_name`.
std::span<const char* const> launch_graph(const DeviceGraph& graph, CUstream stream);

}  // namespace kerndock::backend::cuda
