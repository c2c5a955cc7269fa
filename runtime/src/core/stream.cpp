// A stream's dispatches. The other stream_*.cpp, and graph.cpp, have the rest of it.

#include "kerndock/stream.hpp"

#include <utility>

#include "base/fail.hpp"
#include "core/stream_state.hpp"

namespace kerndock {

namespace {

[[noreturn, gnu::cold]] void refuse_other_runtime(const Kernel& kernel, const Stream& stream) {
  fail(Code::bad_argument, "{}: this Kernel and this Stream, on {}, are from different runtimes",
       kernel.name(), stream.device());
}

}  // namespace

Stream::Stream(std::shared_ptr<StreamState> state) : state_(std::move(state)) {}

StreamState& Stream::state() const {
  if (!state_) fail(Code::bad_argument, "this Stream is empty; get one from Runtime::stream");
  return *state_;
}

[[gnu::always_inline]] inline StreamState& Stream::state_for(const Kernel& kernel) const {
  if (kernel.context_ != state().context()) [[unlikely]] {
    refuse_other_runtime(kernel, *this);
  }
  return *state_;
}

[[gnu::hot]] void Stream::dispatch_list(std::string_view name, const Launch& launch,
                                        std::span<const Argument> arguments) {
  StreamState& stream = state();
  const KernelSlot& slot = stream.look_up(name);
  stream.dispatch(slot, *slot.instance, launch, arguments);
}

[[gnu::hot]] void Stream::dispatch_list(const Kernel& kernel, const Launch& launch,
                                        std::span<const Argument> arguments) {
  state_for(kernel).dispatch(*kernel.slot_, *kernel.instance_, launch, arguments);
}

std::vector<OutputInfo> Stream::outputs_list(std::string_view name, const Launch& launch,
                                             std::span<const Argument> arguments) {
  StreamState& stream = state();
  return stream.outputs(stream.look_up(name), launch, arguments);
}

std::vector<OutputInfo> Stream::outputs_list(const Kernel& kernel, const Launch& launch,
                                             std::span<const Argument> arguments) {
  return state_for(kernel).outputs(*kernel.slot_, launch, arguments);
}

CallPlan Stream::plan(const Kernel& kernel, const Launch& launch,
                      std::span<const Argument> arguments) {
  return state_for(kernel).plan(*kernel.slot_, launch, arguments);
}

std::string Stream::device() const { return state().device().name; }

void* Stream::native() const { return state().expose_native(); }

}  // namespace kerndock
