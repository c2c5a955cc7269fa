#pragma once

// Calls that leave out outputs and optional buffers, as `CallPlan` describes.

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "bind/call.hpp"
#include "kerndock/call_plan.hpp"

namespace kerndock::bind {

/// The name that each argument goes by.
std::vector<std::string_view> name_arguments(const KernelSchema& kernel,
                                             std::span<const Argument> arguments);

/// The index of the overload that the arguments choose, whatever they leave out.
std::size_t overload_so_far(const KernelSchema& kernel, std::span<const Argument> arguments);

/// The same call, all by name. It has an absent argument for each output that is to be allocated,
/// and a null one for each other buffer that it may do without.
std::vector<Argument> spell_out(const KernelSchema& kernel, std::span<const Argument> arguments);

/// What to allocate for `call`, which was bound from such `arguments`.
std::vector<CallPlan::Output> outputs_left_out(std::span<const Argument> arguments,
                                               const Call& call);

/// Every buffer of the caller's that it writes, whether given or left out.
std::vector<OutputInfo> outputs_of(const Call& call);

}  // namespace kerndock::bind
