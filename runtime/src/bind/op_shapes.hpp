#pragma once

// Retracing where a bound call's sizes came from, to give its outputs' shapes as formulas.

#include <span>

#include "bind/binding.hpp"
#include "kerndock/op_shapes.hpp"

namespace kerndock::bind {

/// `binding` has inferred the extents of `arguments`, which are all named, contiguous and shaped.
/// `block` is the deployment's, if it has one.
OpShapes retrace_shapes(const Binding& binding, std::span<const Argument> arguments,
                        const Dim3& block);

}  // namespace kerndock::bind
