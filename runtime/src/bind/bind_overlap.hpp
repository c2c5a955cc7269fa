#pragma once

#include <cstddef>

#include "bind/call.hpp"

namespace kerndock::bind {

/// The part of `bind_call` for two buffers whose address ranges meet, of which the first is
/// written. It refuses the call unless they are the same range in place, or share no element after
/// all.
void check_meeting_ranges(std::size_t written, std::size_t other, const Call& call);

}  // namespace kerndock::bind
