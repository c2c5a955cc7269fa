#pragma once

// Calls that leave out outputs and optional buffers, as `CallPlan` describes.

#include <span>
#include <string_view>
#include <vector>

#include "bind/bind.hpp"
#include "kerndock/call_plan.hpp"

namespace kerndock::bind {

/// The name that each argument goes by. `call` is only worked in.
std::vector<std::string_view> name_arguments(const KernelSchema& kernel,
                                             std::span<const Argument> arguments, Call& call);

/// Binds the call as far as it can be. The plan's `schema` is left for the caller to set.
CallPlan plan_call(const KernelSchema& kernel, const Launch& launch,
                   std::span<const Argument> arguments, BindSettings settings, Call& call);

/// The contiguous shape that holds an output which a bound call left out.
Shape shape_to_allocate(const Parameter& output, const Call& call);

}  // namespace kerndock::bind
