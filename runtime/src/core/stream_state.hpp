#pragma once

// What a `Stream` refers to: where its commands go, which is to its executor or to a graph.

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

#include "bind/binding.hpp"
#include "command/executor.hpp"
#include "core/callbacks.hpp"
#include "core/context.hpp"
#include "core/name_cache.hpp"
#include "graph/node.hpp"
#include "kerndock/call_plan.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

class StreamState {
 public:
  using Owner = memory::Timeline::Owner;

  /// `pool` is one of the context's, and its device made `queue`.
  StreamState(std::shared_ptr<Context> context, std::shared_ptr<memory::Pool> pool,
              std::unique_ptr<backend::Queue> queue, Owner owner);
  /// A new stream of the runtime's own.
  explicit StreamState(const std::shared_ptr<Context>& context, const StreamOptions& options = {});

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] command::Executor& executor() { return executor_; }
  [[nodiscard]] Callbacks::Owner& callbacks() { return callbacks_; }
  [[nodiscard]] memory::Timeline& timeline() const { return executor_.timeline(); }
  [[nodiscard]] const backend::DeviceInfo& device() const { return executor_.device().info(); }

  /// For the host, which may then have it captured.
  [[nodiscard]] void* expose_native() {
    is_exposed_.store(true, std::memory_order_relaxed);
    if (timeline().ledger() != nullptr && timeline().native() != nullptr) executor_.share_stream();
    return timeline().native();
  }

  KernelSlot& look_up(std::string_view name) {
    KernelSlot* known = names_.find(name, context_->registry);
    return known != nullptr ? *known : learn(name);
  }

  /// Checks a call of the kernel's current version, and submits it.
  [[gnu::hot]] void dispatch(const KernelSlot& slot, memory::Instance& instance,
                             const Launch& launch, std::span<const Argument> arguments) {
    const registry::Rcu::ReadGuard guard(*reader_);
    if (is_watched_ || !slot.overrides.empty() || may_be_captured(slot)) [[unlikely]] {
      return dispatch_slow_path(slot, instance, launch, arguments);
    }
    check_and_submit(slot.current(), instance, launch, arguments);
  }

  /// Runs a command that was checked with `arguments`; or while recording, keeps it.
  template <class Kind>
  [[gnu::always_inline]] void submit(Kind& checked, std::span<const Argument> arguments,
                                     const Launch& launch = {}) {
    if (recording_ != nullptr) [[unlikely]] {
      return keep(checked, arguments, launch);
    }
    executor_.run(checked);
  }

  [[nodiscard]] CallPlan plan(const KernelSlot& slot, const Launch& launch,
                              std::span<const Argument> arguments);
  [[nodiscard]] std::vector<OutputInfo> outputs(const KernelSlot& slot, const Launch& launch,
                                                std::span<const Argument> arguments);

  // These two wait. `action` is what messages call it.
  void download(const Argument& source, void* target, std::size_t bytes, std::string_view action);
  void read_global(const registry::GlobalEntry& global, void* target);

  /// Binds a call that `bind::spell_out` gave. The result lasts until the next.
  const bind::Binding& bind_without_outputs(const registry::KernelEntry& kernel,
                                            const Launch& launch, std::span<const Argument> named);

  /// Runs `calls`, and returns what they gave this stream in place of queueing it.
  std::vector<graph::Node> record(const std::function<void()>& calls);
  /// Null unless that is under way.
  [[nodiscard]] std::vector<graph::Node>* recording() const { return recording_; }

  /// Runs `work`, which queues one call of `name`, under the monitor if there is one.
  void observe(const std::string& name, const std::function<void()>& work);

  /// These refuse `what` while we record; and the second, while another library captures too.
  void check_is_not_recording(std::string_view what) const;
  void check_is_running(std::string_view what) const;
  /// The first, for a thread that may not be the one that is using the stream.
  void check_is_not_recorded_here(std::string_view what) const {
    if (recorder_.load(std::memory_order_relaxed) == std::this_thread::get_id()) {
      check_is_not_recording(what);
    }
  }

 private:
  /// Code that goes with its last handle must outlive it, if a capture has used it.
  [[nodiscard]] bool may_be_captured(const KernelSlot& slot) const {
    return slot.may_lose_code.load(std::memory_order_relaxed) &&
           is_exposed_.load(std::memory_order_relaxed);
  }
  [[gnu::always_inline]] void check_and_submit(registry::KernelEntry& kernel,
                                               memory::Instance& instance, const Launch& launch,
                                               std::span<const Argument> arguments) {
    if (kernel.is_only_launched) [[likely]] {
      return submit(executor_.check(kernel, launch, arguments), arguments, launch);
    }
    submit(executor_.check(registry::Callee::latest(kernel), instance, launch, arguments),
           arguments, launch);
  }
  KernelSlot& learn(std::string_view name);
  void dispatch_slow_path(const KernelSlot& slot, memory::Instance& instance, Launch launch,
                          std::span<const Argument> arguments);
  template <class Kind>
  [[gnu::noinline]] void keep(const Kind& checked, std::span<const Argument> arguments,
                              const Launch& launch) {
    recording_->emplace_back(command::Command(checked, launch), arguments);
  }

  std::shared_ptr<Context> context_;
  std::vector<graph::Node>* recording_ = nullptr;
  std::shared_ptr<registry::Rcu::Reader> reader_;
  bool is_watched_;  ///< By the monitor, or for another library's capture.
  std::atomic<bool> is_exposed_{false};
  std::atomic<std::thread::id> recorder_{};
  NameCache names_;
  /// From that, until no capture is under way.
  std::vector<std::shared_ptr<KernelSlot>> dropped_;
  command::Executor executor_;
  std::unique_ptr<command::FormCache<bind::Binding>> plans_;
  Callbacks::Owner callbacks_;  ///< Last, so that they have run before the rest ends.
};

}  // namespace kerndock
