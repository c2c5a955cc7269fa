#pragma once

#include <memory>

#include "backend/cuda/gpu.hpp"

namespace kerndock::cuda {

/// A new stream, which doesn't wait on the default one.
std::unique_ptr<Queue> make_queue(std::shared_ptr<const Gpu> gpu);

}  // namespace kerndock::cuda
