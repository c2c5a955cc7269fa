#pragma once

// Seeded values for a case's inputs.

#include <cstdint>
#include <optional>
#include <string_view>

#include "bind/call.hpp"
#include "manifest/check_hints.hpp"
#include "tools/arrays/array.hpp"
#include "tools/check/random.hpp"

namespace kerndock::tools::check {

/// Whether each lane of `type` is an integer, or a struct's byte.
bool holds_integers(Type type);

/// The integers in a range, or nothing if there are none or an end is undefined.
std::optional<schema::Range> integers_in(const std::array<schema::CheckHints::End, 2>& range,
                                         const std::int64_t* slots);

/// Integers may be indices, so by default they are below every extent of the other buffers.
std::int64_t index_limit(const schema::Parameter& input, const bind::Call& call);

/// `count` elements for the input `name`, as `hints` ask. With no range, numbers are between -1 and
/// 1, and integers from 0 to below `limit`. Throws if there are too few values to choose from.
Array make_values(std::string_view name, Type type, std::int64_t count, std::int64_t limit,
                  const schema::CheckHints& hints, const std::int64_t* slots, Random& random);

}  // namespace kerndock::tools::check
