#pragma once

// Seeded values for a call's inputs, within what the kernel's `check` hints allow.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/random.hpp"
#include "bind/call.hpp"
#include "schema/check_hints.hpp"

namespace kerndock::bind {

/// The integers in a range, or nothing if there are none or an end is undefined.
std::optional<schema::Range> integers_in(const std::array<schema::CheckHints::End, 2>& range,
                                         const std::int64_t* slots);

/// Integers may be indices, so by default they are below every extent of the other buffers.
std::int64_t index_limit(const Parameter& input, const Call& call);

/// The bytes of `count` elements for the input `name`, as `hints` ask. With no range, numbers are
/// between -1 and 1, and integers from 0 to below `limit`. Throws if there are too few values to
/// choose from.
std::string make_values(std::string_view name, Type type, std::int64_t count, std::int64_t limit,
                        const schema::CheckHints& hints, const std::int64_t* slots, Random& random);

}  // namespace kerndock::bind
