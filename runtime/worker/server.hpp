#pragma once

// Serving a host's requests, one after another.

#include "backend/worker/board.hpp"
#include "backend/worker/protocol.hpp"
#include "base/file.hpp"

namespace kerndock::worker {

/// Until it is dismissed. Throws if it can't start; and any later failure ends the process.
void serve(backend::worker::Board& board, const Descriptor& socket);

}  // namespace kerndock::worker
