#pragma once

#include <memory>

#include "backend/cuda/gpu.hpp"
#include "backend/cuda/staging.hpp"

namespace kerndock::backend::cuda {

std::unique_ptr<Queue> make_queue(std::shared_ptr<const Gpu> gpu, std::shared_ptr<Staging> staging,
                                  int priority);

/// A queue on someone else's stream. It is not touched after the queue's `close`.
std::unique_ptr<Queue> adopt_queue(std::shared_ptr<const Gpu> gpu, std::shared_ptr<Staging> staging,
                                   CUstream stream);

}  // namespace kerndock::backend::cuda
