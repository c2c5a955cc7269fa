#pragma once

// Sharing the CPU's memory with other processes.

#include <memory>

#include "backend/sharing.hpp"

namespace kerndock::backend {

std::unique_ptr<Sharing> make_cpu_sharing();

/// Whether the process could touch that much more. Linux grants more than a control group allows,
/// and kills the process that then uses it.
bool host_has_room_for(std::size_t bytes);
[[noreturn]] void refuse_host_memory(std::size_t bytes);

}  // namespace kerndock::backend
