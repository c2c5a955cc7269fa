#pragma once

// Ending a worker, with a note on the board of why.

#include <exception>

#include "backend/worker/board.hpp"

namespace kerndock::worker {

using namespace backend::worker;

void leave_word_of_crashes(Board& board);
[[noreturn]] void leave_for(const std::exception& error, Board& board) noexcept;

}  // namespace kerndock::worker
