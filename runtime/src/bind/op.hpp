#pragma once

// What a kernel returns when it is a framework's op: contiguous outputs, which keep the leading
// dimensions that the inputs folded.

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "bind/binding.hpp"
#include "kerndock/call_plan.hpp"

namespace kerndock::bind {

/// The first dimensions of an input, which take the place of an output's outermost.
struct Lead {
  const Binding::Buffer* input;
  std::size_t rank;
};

/// The inputs whose outermost extent is that of `output`, and was inferred.
[[nodiscard]] inline bool may_lead(const Parameter& input, const Parameter& output,
                                   const Call& call) {
  const Slot slot = output.dimensions.front().extent.lone_name();
  return slot != slot::none && call.origins[slot] >= origin::inferred &&
         !input.dimensions.empty() && input.dimensions.front().extent.lone_name() == slot;
}

/// That of the first of those which has more or fewer dimensions than the schema gives it.
std::optional<Lead> lead_of(const Parameter& output, const Binding& binding,
                            std::span<const Argument> arguments);

/// Refuses a kernel that needs a `Launch`.
void check_is_launched_by_schema(const KernelSchema& kernel);

/// As `outputs_left_out`, for the call that `binding` last bound. Refuses an output with gaps.
std::vector<CallPlan::Output> outputs_of_op(const Binding& binding,
                                            std::span<const Argument> arguments);

}  // namespace kerndock::bind
