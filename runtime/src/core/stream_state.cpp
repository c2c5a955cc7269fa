#include "core/stream_state.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "bind/left_out.hpp"
#include "core/monitor.hpp"

namespace kerndock {

StreamState::StreamState(std::shared_ptr<Context> context, std::shared_ptr<memory::Pool> pool,
                         std::unique_ptr<backend::Queue> queue, Owner owner)
    : context_(std::move(context)),
      reader_(context_->registry.rcu().add_reader()),
      is_watched_(context_->monitor || owner != Owner::runtime),
      executor_(std::make_shared<memory::Timeline>(std::move(pool), std::move(queue), owner),
                context_->log),
      callbacks_(device().can.isolates) {}

StreamState::StreamState(const std::shared_ptr<Context>& context, const StreamOptions& options)
    : StreamState(
          context, context->devices.get(options.device),
          context->devices.get(options.device)->device().make_queue(std::max(options.priority, 0)),
          Owner::runtime) {}

KernelSlot& StreamState::learn(std::string_view name) {
  // It refuses a callback, which could otherwise unload the code that is running.
  const registry::Rcu::ReadGuard guard(*reader_);
  KernelSlot& slot = names_.add(name, context_->registry, dropped_);
  if (!dropped_.empty() && !timeline().is_captured()) dropped_.clear();
  return slot;
}

void StreamState::dispatch_slow_path(const KernelSlot& slot, memory::Instance& instance,
                                     Launch launch, std::span<const Argument> arguments) {
  registry::KernelEntry& kernel = slot.current();
  const registry::Linkage& linkage = kernel.plugin.linkage();
  launch = slot.tuned(launch, device());
  const auto work = [&] { check_and_submit(kernel, instance, launch, arguments); };
  observe(kernel.schema.full_name, std::cref(work));
  if (timeline().was_captured() || (may_be_captured(slot) && timeline().is_captured())) {
    context_->registry.keep(kernel.plugin.shared_from_this());
    // A reload may have come between, so the call had one of these.
    context_->registry.keep(linkage.shared_from_this());
    context_->registry.keep(kernel.plugin.linkage().shared_from_this());
  }
}

const bind::Binding& StreamState::bind_without_outputs(const registry::KernelEntry& kernel,
                                                       const Launch& launch,
                                                       std::span<const Argument> named) {
  if (!plans_) plans_ = std::make_unique<command::FormCache<bind::Binding>>();
  bind::Binding& binding = plans_->find(kernel, named, [&] {
    return bind::Binding(kernel.schema, named, {device().sms, bind::Absent::outputs});
  });
  binding.bind(launch, named);
  return binding;
}

CallPlan StreamState::plan(const KernelSlot& slot, const Launch& launch,
                           std::span<const Argument> arguments) {
  std::shared_ptr<const registry::KernelEntry> kernel = context_->registry.hold(slot);
  std::vector<Argument> named = bind::spell_out(kernel->schema, arguments);
  std::vector<CallPlan::Output> outputs = bind::outputs_left_out(
      named, bind_without_outputs(*kernel, slot.tuned(launch, device()), named).call());
  return {std::move(named), std::move(outputs), std::move(kernel)};
}

std::vector<OutputInfo> StreamState::outputs(const KernelSlot& slot, const Launch& launch,
                                             std::span<const Argument> arguments) {
  const std::shared_ptr<const registry::KernelEntry> kernel = context_->registry.hold(slot);
  return bind::outputs_of(bind_without_outputs(*kernel, slot.tuned(launch, device()),
                                               bind::spell_out(kernel->schema, arguments))
                              .call());
}

std::vector<graph::Node> StreamState::record(const std::function<void()>& calls) {
  check_is_running("record");
  std::vector<graph::Node> nodes;
  const auto set = [this](std::vector<graph::Node>* recording, std::thread::id recorder) {
    recording_ = recording;
    recorder_.store(recorder, std::memory_order_relaxed);
  };
  set(&nodes, std::this_thread::get_id());
  try {
    calls();
  } catch (...) {
    set(nullptr, {});
    throw;
  }
  set(nullptr, {});
  return nodes;
}

void StreamState::observe(const std::string& name, const std::function<void()>& work) {
  if (!context_->monitor || recording_ != nullptr) return work();
  context_->monitor->observe(name, timeline(), work);
}

void StreamState::check_is_not_recording(std::string_view what) const {
  if (recording_ == nullptr) return;
  fail(Code::not_recordable,
       "{} can't be recorded: a graph holds dispatches, copies and fills of one device's buffers, "
       "and set_global",
       what);
}

void StreamState::check_is_running(std::string_view what) const {
  check_is_not_recording(what);
  executor_.check_is_not_captured(what);
}

}  // namespace kerndock
