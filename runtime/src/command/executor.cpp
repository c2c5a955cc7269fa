#include "command/executor.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/fail.hpp"
#include "command/host_copies.hpp"

namespace kerndock::command {

Executor::Executor(std::shared_ptr<memory::Timeline> timeline, const Log& log)
    : timeline_(std::move(timeline)),
      queue_(timeline_->queue()),
      ledger_(timeline_->ledger()),
      device_(timeline_->device()),
      log_(log),
      scratch_(std::make_unique<memory::ScratchStack>(*timeline_)),
      textures_(std::make_unique<memory::TextureCache>(*timeline_)) {}

Executor::~Executor() {
  scratch_.reset();
  textures_.reset();
  timeline_->close();
  Allocation::release_postponed();
}

Executor::Level& Executor::level() {
  while (levels_.size() <= depth_) levels_.push_back(std::make_unique<Level>());
  return *levels_[depth_];
}

[[gnu::hot]] CallTree& Executor::check(registry::Callee callee, memory::Instance& instance,
                                       const Launch& launch, std::span<const Argument> arguments) {
  const auto make = [&] { return CallTree(callee, device_, arguments); };
  CallTree& call = level().trees.find(*callee.kernel, arguments, make);
  if (!call.is_of(*callee.linkage)) [[unlikely]] {
    call = make();
  }
  call.give(instance);
  call.check(launch, arguments);
  return call;
}

void Executor::refuse_order(const Error& error, std::string_view user, std::string_view buffer) {
  if (error.code() != Code::not_recordable && error.code() != Code::data_lost) throw error;
  fail_again(error, text("{}: {}", user, buffer));
}

// Some of its work may have been queued, and others must be able to wait for that.
void Executor::abandon_step() noexcept {
  --depth_;
  try {
    end_step();
  } catch (const Error&) {
    // The first failure is the one to report.
  }
}

void Executor::check_is_not_captured(std::string_view what) const {
  if (!timeline_->is_captured()) return;
  fail(Code::not_recordable,
       "{} can't be done while another library is capturing the stream; do it before", what);
}

template <class Call>
memory::ScratchStack::Frame Executor::take_scratch(const Call& call) {
  return with_context(call.name(), [&] {
    return memory::ScratchStack::Frame(*scratch_, call.effects().scratch_bytes);
  });
}

void Executor::run_on_device(KernelCall& call) {
  const memory::ScratchStack::Frame scratch = take_scratch(call);
  call.emit(queue_, scratch.data(), *textures_);
}

void Executor::run_on_device(CallTree& call) {
  const memory::ScratchStack::Frame scratch = take_scratch(call);
  if (call.has_state()) {
    with_context(call.name(), [&] { take_turn(call.instance()); });
    call.take_state(*timeline_);
  }
  call.emit(queue_, scratch.data(), *textures_,
            [this](CallTree& host, memory::Instance& instance) { run_on_host(host, instance); });
}

[[gnu::noinline]] void Executor::run_on_host(CallTree& call, memory::Instance& instance) {
  const auto dispatch = [&](registry::Callee callee, const Launch& launch,
                            std::span<const Argument> arguments) {
    registry::KernelEntry& kernel = *callee.kernel;
    if (kernel.is_only_launched) return run(check(kernel, launch, arguments));
    run_within_turns(check(callee, instance.part(kernel.schema.full_name), launch, arguments));
  };
  const HostMeans means{instance, *timeline_, log_, std::cref(dispatch),
                        [&] { take_turn(instance); }};
  ledger_ != nullptr ? run_on_host_among_workers(call, means) : call_host_function(call, means);
}

template <class Call>
[[gnu::noinline]] void Executor::run_among_workers(Call& call, KernelCall& root) {
  run_among_workers(root, call.effects(), [&] { run_on_device(call); });
}

[[gnu::hot, gnu::flatten]] void Executor::run_with_memory(KernelCall& call) {
  const Effects& effects = call.effects();
  if (ledger_ != nullptr) return run_among_workers(call, call);
  if (!effects.host_buffer.empty()) return run_on_host_data(call, call);
  step(effects.touches, call.name(), [&] { run_on_device(call); });
}

void Executor::take_turn(memory::Instance& instance) {
  const auto covers = [&](const memory::Instance::Turn& turn) { return turn.covers(instance); };
  if (std::ranges::none_of(turns_, covers)) turns_.emplace_back(instance);
}

[[gnu::hot, gnu::flatten]] void Executor::run(CallTree& call) {
  const auto end_turns = [this, before = turns_.size()] {
    while (turns_.size() > before) turns_.pop_back();
  };
  try {
    run_within_turns(call);
  } catch (...) {
    end_turns();
    throw;
  }
  end_turns();
}

void Executor::run_within_turns(CallTree& call) {
  const Effects& effects = call.effects();
  if (ledger_ != nullptr) return run_among_workers(call, call.root());
  if (!effects.host_buffer.empty()) return run_on_host_data(call, call.root());
  step(effects.touches, call.name(), [&] { run_on_device(call); });
}

void Executor::check_may_take_host_data(std::string_view kernel) const {
  if (!timeline_->is_captured()) return;
  fail(Code::not_recordable,
       "{}: host memory can't be passed while another library is capturing the stream", kernel);
}

template <class Call>
[[gnu::noinline]] void Executor::run_on_host_data(Call& call, KernelCall& root) {
  check_may_take_host_data(call.name());
  // An outer call may be using the staging buffer.
  HostCopies copies(root, *timeline_, depth_ == 0);
  step(call.effects().touches, call.name(), [&] {
    copies.send();
    run_on_device(call);
    copies.fetch();
  });
  timeline_->synchronize();
  copies.deliver();
}

void Executor::run(const Copy& copy) {
  transfer(copy.effects().touches, Copy::name(), [&] { copy.emit(queue_); });
}

void Executor::run(const Fill& fill) {
  transfer(fill.effects().touches, Fill::name(), [&] { fill.emit(queue_); });
}

void Executor::run(const GlobalWrite& write) {
  check_is_not_captured("set_global");
  step({}, write.name(), [&] { write.run_on(queue_); });
}

void Executor::run(Command& command) {
  command.visit([this](auto& work) { run(work); });
}

std::shared_ptr<Allocation> Executor::allocate(std::size_t bytes) {
  auto allocation = std::make_shared<Allocation>(*timeline_, bytes);
  end_step();
  return allocation;
}

void Executor::claim(Allocation& allocation, memory::ByteRange range) {
  const memory::Touch all{&allocation, memory::ByteRange::everything(), memory::Access::write,
                          "the buffer"};
  order({&all, 1}, memory::still_to_come, Named{"claim"});
  if (ledger_ != nullptr) check_claim({&allocation, range, memory::Access::read, all.name});
}

}  // namespace kerndock::command
