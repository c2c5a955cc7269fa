#pragma once

// Refusing a call that writes memory which another of its buffers holds too.

#include <cstddef>
#include <cstdint>

#include "bind/call.hpp"

namespace kerndock::bind {

/// For two buffers whose address ranges meet, of which the first is written. It refuses the call
/// unless they are the same range in place, or share no element after all.
void check_meeting_ranges(std::size_t written, std::size_t other, const Call& call);

/// An `out`, and an `in` of the same type and extents. Only these are ever tried in place.
bool are_twins(const Parameter& output, const Parameter& input);

inline void check_overlap(const Call& call) {
  for (const auto& [written, other] : call.signature->exclusive) {
    const Bound& a = call.bound[written];
    const Bound& b = call.bound[other];
    const auto distance =
        reinterpret_cast<std::intptr_t>(b.data) - reinterpret_cast<std::intptr_t>(a.data);
    if (distance < a.bytes && -distance < b.bytes) check_meeting_ranges(written, other, call);
  }
}

}  // namespace kerndock::bind
