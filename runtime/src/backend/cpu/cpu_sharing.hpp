#pragma once

// Sharing the CPU's memory with other processes.

#include <memory>

#include "backend/sharing.hpp"

namespace kerndock::backend {

std::unique_ptr<Sharing> make_cpu_sharing();

}  // namespace kerndock::backend
