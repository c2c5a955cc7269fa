// A stream's dispatches. stream_memory.cpp and stream_events.cpp have the rest of what it does.

#include "kerndock/stream.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "bind/left_out.hpp"
#include "core/call_memory.hpp"
#include "core/checks.hpp"
#include "core/host_call.hpp"
#include "core/monitor.hpp"
#include "core/stream_state.hpp"

namespace kerndock {
namespace {

[[noreturn, gnu::cold]] void refuse_pairing(const StreamState& stream, const Kernel& kernel) {
  fail(Code::bad_argument, "{}: this Kernel and this Stream, on {}, are from different runtimes",
       kernel.name(), stream.timeline().device().name);
}

}  // namespace

// NOLINTNEXTLINE(*-member-init): `bind_call` fills the call
StreamState::StreamState(std::shared_ptr<Context> context, const OpenDevice& device,
                         std::unique_ptr<backend::Queue> queue)
    : context_(std::move(context)),
      device_(*device.device),
      timeline_(std::make_shared<Timeline>(std::move(queue), device.info(), device.pool)),
      turns_(context_->registry.rcu().add_reader()),
      is_plain_(!context_->monitor),
      settings_{.sms = device.info().sms} {}

StreamState::StreamState(const std::shared_ptr<Context>& context, const StreamOptions& options)
    : StreamState(
          context, context->devices.get(options.device),
          context->devices.get(options.device).device->make_queue(std::max(options.priority, 0))) {}

StreamState::~StreamState() {
  timeline_->close();
  Allocation::release_postponed();
}

void StreamState::dispatch(registry::KernelEntry& kernel, const Launch& launch,
                           std::span<const Argument> arguments, bind::Call& call) {
  bind::bind_call(kernel.schema, launch, arguments, settings_, call);
  if (recording_ != nullptr) [[unlikely]] {
    return record_call(*recording_, kernel, launch, arguments, call, device_);
  }
  queue_bound(kernel, call);
}

inline void StreamState::dispatch(const KernelSlot& slot, const Launch& launch,
                                  std::span<const Argument> arguments) {
  const registry::Rcu::ReadGuard turn(*turns_);
  if (!is_plain_ || !slot.overrides.empty()) [[unlikely]] {
    return dispatch_attended(slot, launch, arguments);
  }
  dispatch(slot.current(), launch, arguments);
}

[[gnu::noinline]] void StreamState::dispatch_attended(const KernelSlot& slot, Launch launch,
                                                      std::span<const Argument> arguments) {
  registry::KernelEntry& kernel = slot.current();
  launch = slot.tuned(launch, device_.info());
  const auto work = [&] { dispatch(kernel, launch, arguments); };
  observe(kernel.schema.full_name, std::cref(work));
  if (queue().is_captured()) context_->registry.keep(kernel.plugin);
}

CallPlan StreamState::plan(const KernelSlot& slot, const Launch& launch,
                           std::span<const Argument> arguments) {
  const std::shared_ptr<const registry::KernelEntry> kernel = context_->registry.hold(slot);
  CallPlan plan = bind::plan_call(kernel->schema, slot.tuned(launch, device_.info()), arguments,
                                  settings_, call_);
  plan.schema = kernel;
  return plan;
}

void StreamState::observe(const std::string& name, const std::function<void()>& work) {
  if (!context_->monitor || recording_ != nullptr) return work();
  context_->monitor->observe(name, device_, queue(), work);
}

void StreamState::submit(registry::KernelEntry& kernel, bind::Call& call) {
  queue_bound(kernel, call);
}

[[gnu::always_inline]] inline void StreamState::queue_bound(registry::KernelEntry& kernel,
                                                            bind::Call& call) {
  const registry::Callable& callable = load_and_check(kernel, device_, call);
  order_buffers(call);
  call.needs_preparing ? run_prepared(kernel, callable, call) : run(kernel, callable, call);
}

inline void StreamState::order_buffers(const bind::Call& call) {
  const Timeline& timeline = *timeline_;
  const schema::Signature& signature = *call.signature;
  for (const std::uint16_t index : signature.buffers) {
    const schema::Parameter& parameter = signature.parameters[index];
    const Argument& argument = *call.bound[index].argument;
    const Access access = parameter.is_written() ? Access::write : Access::read;
    if (argument.allocation == nullptr) {
      check_is_on(device_, argument, call.kernel->full_name, parameter.name);
    } else if (!argument.allocation->ordering.is_ordered(timeline, access)) [[unlikely]] {
      order(*argument.allocation, access, call.kernel->full_name, parameter.name);
    }
  }
}

void StreamState::order(Allocation& allocation, Access access, std::string_view user,
                        std::string_view buffer) {
  if (allocation.ordering.is_ordered(*timeline_, access)) return;
  check_is_on(device_, allocation, user, buffer);
  try {
    allocation.ordering.order(*timeline_, access);
  } catch (const Error& error) {
    if (error.code() != Code::not_recordable) throw;
    fail(error.code(), "{}: {}: {}", user, buffer, error.what());
  }
}

inline void StreamState::run(registry::KernelEntry& kernel, const registry::Callable& callable,
                             const bind::Call& call) {
  if (!callable.function) [[unlikely]] {
    call_host_function(*callable.host_function, call, kernel.plugin, *this);
  } else if (!call.has_no_blocks()) {
    queue().launch(*callable.function, call);
  }
}

// Not inlined, which keeps its large frame off the path of calls that don't need it.
[[gnu::noinline]] void StreamState::run_prepared(registry::KernelEntry& kernel,
                                                 const registry::Callable& callable,
                                                 bind::Call& call) {
  CallMemory memory(call, callable, *timeline_);
  run(kernel, callable, call);
  memory.finish();
}

Stream::Stream(std::shared_ptr<StreamState> state) : state_(std::move(state)) {}

StreamState& Stream::state() const {
  if (!state_) fail(Code::bad_argument, "this Stream is empty; get one from Runtime::stream");
  return *state_;
}

StreamState& Stream::state_for(const Kernel& kernel) const {
  if (!state_ || kernel.context_.get() != &state_->context()) [[unlikely]] {
    refuse_pairing(state(), kernel);
  }
  return *state_;
}

void Stream::dispatch_list(std::string_view name, const Launch& launch,
                           std::span<const Argument> arguments) {
  StreamState& stream = state();
  stream.dispatch(stream.look_up(name), launch, arguments);
}

void Stream::dispatch_list(const Kernel& kernel, const Launch& launch,
                           std::span<const Argument> arguments) {
  state_for(kernel).dispatch(*kernel.slot_, launch, arguments);
}

CallPlan Stream::plan(const Kernel& kernel, const Launch& launch,
                      std::span<const Argument> arguments) {
  return state_for(kernel).plan(*kernel.slot_, launch, arguments);
}

std::string Stream::device() const { return state().timeline().device().name; }

void* Stream::native() const { return state().queue().native(); }

}  // namespace kerndock
