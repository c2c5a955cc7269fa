// What a stream says of a call that a framework makes as an op.

#include <utility>

#include "bind/left_out.hpp"
#include "bind/op.hpp"
#include "bind/op_shapes.hpp"
#include "core/stream_state.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

CallPlan Stream::plan_op(const Kernel& kernel, std::span<const Argument> arguments) {
  StreamState& stream = state_for(kernel);
  std::shared_ptr<const registry::KernelEntry> entry =
      stream.context()->registry.hold(*kernel.slot_);
  bind::check_is_launched_by_schema(entry->schema);
  std::vector<Argument> named = bind::spell_out(entry->schema, arguments);
  std::vector<CallPlan::Output> outputs = bind::outputs_of_op(
      stream.bind_without_outputs(*entry, kernel.slot_->tuned({}, stream.device()), named), named);
  return {std::move(named), std::move(outputs), std::move(entry)};
}

OpShapes Stream::op_shapes(const Kernel& kernel, std::span<const Argument> arguments,
                           bool is_exact) {
  if (is_exact) std::ignore = plan_op(kernel, arguments);
  const StreamState& stream = state_for(kernel);
  const std::shared_ptr<const registry::KernelEntry> entry =
      stream.context()->registry.hold(*kernel.slot_);
  const std::vector<Argument> named = bind::spell_out(entry->schema, arguments);
  bind::Binding binding(entry->schema, named, {stream.device().sms, bind::Absent::outputs});
  binding.infer(named);
  return bind::retrace_shapes(binding, named, kernel.slot_->tuned({}, stream.device()).block);
}

}  // namespace kerndock
