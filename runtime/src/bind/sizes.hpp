#pragma once

// What tuning makes of a bound call: its sizes, and whether another configuration suits it.

#include <cstdint>
#include <vector>

#include "bind/call.hpp"
#include "kerndock/tuning.hpp"

namespace kerndock::bind {

/// Whether the call has a value in that slot which its caller chose, and which the schema reads:
/// an extent, a stride, such a scalar, or whether an optional buffer is present.
bool is_size(Slot slot, const Call& call);
NamedIntegers sizes_of(const Call& call);

/// Makes `call`, whose caller gave no geometry, one of the same signature as it is read with other
/// constants or another block. Returns false, with the call as it was, unless that meets each
/// `require`, takes the same variant and gives every buffer but scratch the same extents. Any other
/// refusal is thrown, and leaves it meaningless. `before` is room to work in.
[[nodiscard]] bool refit(Call& call, const Signature& configured,
                         std::vector<std::int64_t>& before);

}  // namespace kerndock::bind
