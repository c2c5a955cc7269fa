#pragma once

// Reading a worker's answers into what the host's own code can rely on. These throw `io`.

#include <string_view>

#include "backend/worker/protocol.hpp"

namespace kerndock::backend::worker {

news::Loaded read_loaded(std::string_view answer);
news::Found read_found(std::string_view answer);

}  // namespace kerndock::backend::worker
