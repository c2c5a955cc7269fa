#pragma once

// Sharing CUDA streams with other libraries.

#include <memory>

#include "backend/cuda/gpu.hpp"
#include "backend/cuda/staging.hpp"

namespace kerndock::backend::cuda {

std::unique_ptr<NativeStreams> make_native_streams(std::shared_ptr<const Gpu> gpu,
                                                   std::shared_ptr<Staging> staging);

}  // namespace kerndock::backend::cuda
