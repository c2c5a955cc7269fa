#pragma once

#include <memory>

#include "backend/device.hpp"

namespace kerndock::backend {

/// Throws `no_device` where there is no driver or no such GPU, and `driver` where it is broken.
std::unique_ptr<Device> open_cuda_device(int ordinal);

/// Throws as that does, if there is no driver.
int count_cuda_devices();

}  // namespace kerndock::backend
