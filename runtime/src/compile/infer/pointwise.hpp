#pragma once

// Whether a kernel whose schema has been inferred may also promise to be pointwise.

#include <cstdint>
#include <optional>

#include "compile/infer/search.hpp"

namespace kerndock::compile {

/// The elements of each thread's run, if both the form of its addresses and launches of awkward
/// sizes show that it keeps to them.
std::optional<std::int64_t> find_pointwise_run(Specimen& specimen, const Solution& solution);

}  // namespace kerndock::compile
