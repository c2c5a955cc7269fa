// An executor's work in a runtime that isolates, where any call may be lost.

#include <optional>
#include <utility>

#include "base/fail.hpp"
#include "command/executor.hpp"
#include "command/host_copies.hpp"
#include "command/shared_copies.hpp"
#include "command/uses.hpp"

namespace kerndock::command {
namespace {

/// Sets something for as long as it lives. `exchange` sets it, and returns what it was.
template <class Exchange>
class Meanwhile {
 public:
  Meanwhile(const backend::worker::IsolatedFunction* value, Exchange exchange)
      : exchange_(exchange), before_(exchange_(value)) {}
  Meanwhile(const Meanwhile&) = delete;
  Meanwhile& operator=(const Meanwhile&) = delete;
  ~Meanwhile() { exchange_(before_); }

 private:
  Exchange exchange_;
  const backend::worker::IsolatedFunction* before_;
};

/// Gives the queue `work`, and then waits for the workers even if that is refused.
void run_and_wait(backend::worker::MixedQueue& queue, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.code() != Code::interrupted) queue.local();
    throw;
  }
  queue.local();
}

}  // namespace

void Executor::transfer_among_workers(std::span<const memory::Touch> touches, std::string_view user,
                                      const std::function<void()>& work) {
  std::vector<memory::Use>& uses = level().uses;
  uses.clear();
  add_uses(touches, uses);
  step(touches, user, [&] { ledger_->run(uses, user, work); });
}

void Executor::run_among_workers(KernelCall& root, const Effects& effects,
                                 const std::function<void()>& emit) {
  const bool has_host_data = !effects.host_buffer.empty();
  if (has_host_data) check_may_take_host_data(root.name());
  // Only a stream that others know of can be captured.
  backend::worker::MixedQueue& queue = ledger_->queue();
  if (effects.isolated != nullptr && queue.is_shared()) {
    with_context(root.name(), [&] { check_is_not_captured("a call of an isolated plugin"); });
  }
  // A call that throws for earlier work must not have changed the host's data.
  if (has_host_data && depth_ == 0) queue.synchronize_workers();
  std::vector<memory::Use>& uses = level().uses;
  uses.clear();
  add_uses(root, effects, uses);
  const Meanwhile fills(effects.is_scattered ? nullptr : effects.isolated,
                        [&](const auto* function) { return queue.fill_beside(function); });
  const auto run_with = [&](auto& copies) {
    const auto work = [&] {
      if (effects.is_declared_barrier) queue.need_earlier_calls();
      copies.send();
      emit();
      copies.fetch();
    };
    step(effects.touches, root.name(), [&] { ledger_->run(uses, root.name(), std::cref(work)); });
    if (has_host_data) timeline_->synchronize();
    copies.deliver();
  };
  if (effects.isolated != nullptr || caller_ != nullptr) {
    SharedCopies copies(root, effects, *timeline_, caller_);
    return run_with(copies);
  }
  HostCopies copies(root, *timeline_, depth_ == 0);
  run_with(copies);
}

void Executor::run_on_host_among_workers(CallTree& call, HostMeans means) {
  const backend::worker::IsolatedFunction* function = call.root().callable().isolated;
  const Meanwhile caller(function,
                         [this](const auto* some) { return std::exchange(caller_, some); });
  if (function != nullptr) return call_host_function(call, means);
  // One in this process may use the stream, or on the CPU its buffers, between any two calls.
  backend::worker::MixedQueue& queue = ledger_->queue();
  std::optional<Error> interruption;
  means.dispatch = [&, dispatch = means.dispatch](registry::Callee callee, const Launch& launch,
                                                  std::span<const Argument> arguments) {
    if (interruption) throw *interruption;
    try {
      run_and_wait(queue, [&] { dispatch(callee, launch, arguments); });
    } catch (const Error& error) {
      if (error.code() == Code::interrupted) interruption = error;
      throw;
    }
  };
  means.take_turn();
  queue.local();
  try {
    call_host_function(call, means);
  } catch (const Error&) {
    if (!interruption) throw;
  }
  // Whatever it has made of that, a worker may still be writing its buffers.
  if (interruption) fail_again(*interruption, call.name());
}

void Executor::check_claim(const memory::Touch& claimed) {
  std::vector<memory::Use> uses;
  add_uses({&claimed, 1}, uses);
  // As if it went on to write an array of its own, which we can't follow.
  uses.push_back({.area = {}, .access = memory::Access::write});
  ledger_->run(uses, "claim", [&] { ledger_->queue().local(); });
}

void Executor::share_stream() { backend::worker::as_mixed(queue_).share(); }

void Executor::finish_isolated_work() {
  if (ledger_ != nullptr) ledger_->queue().synchronize_workers();
}

}  // namespace kerndock::command
