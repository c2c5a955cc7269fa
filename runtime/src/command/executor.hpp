#pragma once

// Running commands on one stream, in order with the work of others.

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/log.hpp"
#include "command/command.hpp"
#include "command/form_cache.hpp"
#include "command/host_call.hpp"
#include "memory/scratch.hpp"
#include "memory/textures.hpp"
#include "memory/timeline.hpp"

namespace kerndock::command {

/// One thread at a time may use it.
class Executor {
 public:
  /// `log` must outlive it.
  Executor(std::shared_ptr<memory::Timeline> timeline, const Log& log);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  /// Closes the timeline.
  ~Executor();

  [[nodiscard]] memory::Timeline& timeline() const { return *timeline_; }
  [[nodiscard]] backend::Device& device() const { return device_; }
  [[nodiscard]] backend::Queue& queue() const { return queue_; }

  /// Checks a call of a kernel that `is_only_launched`, in storage of its own that lasts until the
  /// next.
  [[gnu::always_inline]] KernelCall& check(registry::KernelEntry& kernel, const Launch& launch,
                                           std::span<const Argument> arguments) {
    FormCache<KernelCall>& calls = depth_ == 0 ? calls_ : level().calls;
    KernelCall& call = calls.find(kernel, arguments, [&kernel, this, arguments] {
      return KernelCall(kernel, device_, arguments);
    });
    if (call.check(launch, arguments) && !kernel.schema.expects.empty()) [[unlikely]] {
      kernel.warn_of_unmet(launch);
    }
    return call;
  }

  /// The same for any other.
  CallTree& check(registry::Callee callee, memory::Instance& instance, const Launch& launch,
                  std::span<const Argument> arguments);

  /// If a buffer is in the host's memory, this returns when the call is done.
  [[gnu::always_inline]] void run(KernelCall& call) {
    if (!call.is_one_launch()) [[unlikely]] {
      return run_with_memory(call);
    }
    order(call.effects().touches, timeline_->begin_step(), call);
    call.launch(queue_);
    end_step();
  }
  void run(CallTree& call);
  void run(const Copy& copy);
  void run(const Fill& fill);
  void run(const GlobalWrite& write);
  void run(Command& command);

  /// Has what `work` queues, whether through this or not, be one step that does `touches`. `user`
  /// is for messages.
  template <class Work>
  void step(std::span<const memory::Touch> touches, std::string_view user, const Work& work) {
    order(touches, timeline_->begin_step(), Named{user});
    ++depth_;
    try {
      work();
    } catch (...) {
      abandon_step();
      throw;
    }
    --depth_;
    end_step();
  }

  /// The same for work that only moves data, and so writes all that it touches.
  template <class Work>
  void transfer(std::span<const memory::Touch> touches, std::string_view user, const Work& work) {
    ledger_ != nullptr ? transfer_among_workers(touches, user, std::cref(work))
                       : step(touches, user, work);
  }

  /// `bytes` is not 0.
  std::shared_ptr<Allocation> allocate(std::size_t bytes);
  /// Counts as a write of it all, by work that is yet to come and that we won't see.
  void claim(Allocation& allocation, memory::ByteRange range);
  /// For a runtime that isolates: says that others may use the stream from now on.
  void share_stream();
  /// Waits for the workers, if there are any, and throws for what they have lost.
  void finish_isolated_work();

  /// Refuses `what` while another library captures the stream.
  void check_is_not_captured(std::string_view what) const;

 private:
  /// The calls of one depth. A host function's own is still in use while it makes others.
  struct Level {
    FormCache<KernelCall> calls;  ///< At the first depth, `calls_` is used instead.
    FormCache<CallTree> trees;
    std::vector<memory::Use> uses;
  };

  struct Named {
    std::string_view text;

    [[nodiscard]] std::string_view name() const { return text; }
  };

  template <class User>
  void order(std::span<const memory::Touch> touches, memory::Tick tick, const User& user) {
    memory::Timeline& timeline = *timeline_;
    for (const memory::Touch& touch : touches) {
      if (touch.allocation == nullptr) continue;
      try {
        touch.allocation->order(timeline, tick, touch.range, touch.access);
      } catch (const Error& error) {
        refuse_order(error, user.name(), touch.name);
      }
    }
  }
  [[noreturn]] static void refuse_order(const Error& error, std::string_view user,
                                        std::string_view buffer);

  void end_step() {
    if (depth_ == 0) timeline_->end_step();
  }
  void abandon_step() noexcept;
  void run_with_memory(KernelCall& call);
  template <class Call>
  void run_on_host_data(Call& call, KernelCall& root);
  template <class Call>
  memory::ScratchStack::Frame take_scratch(const Call& call);
  void run_on_device(KernelCall& call);
  void run_on_device(CallTree& call);
  void run_within_turns(CallTree& call);
  void take_turn(memory::Instance& instance);
  void run_on_host(CallTree& call, memory::Instance& instance);
  void check_may_take_host_data(std::string_view kernel) const;
  Level& level();

  // These are in executor_isolation.cpp.
  void transfer_among_workers(std::span<const memory::Touch> touches, std::string_view user,
                              const std::function<void()>& work);
  void run_among_workers(KernelCall& root, const Effects& effects,
                         const std::function<void()>& emit);
  void run_on_host_among_workers(CallTree& call, HostMeans means);
  void check_claim(const memory::Touch& claimed);
  template <class Call>
  void run_among_workers(Call& call, KernelCall& root);

  std::shared_ptr<memory::Timeline> timeline_;
  backend::Queue& queue_;
  std::size_t depth_ = 0;  ///< How many steps are under way, each inside another.
  memory::Ledger* ledger_;
  /// The host function whose calls these are, if that is isolated.
  const backend::worker::IsolatedFunction* caller_ = nullptr;
  backend::Device& device_;
  const Log& log_;
  std::unique_ptr<memory::ScratchStack> scratch_;
  std::unique_ptr<memory::TextureCache> textures_;
  std::vector<std::unique_ptr<Level>> levels_;
  /// Held from a call's first use of any state until all of it is queued, and its step has ended.
  std::vector<memory::Instance::Turn> turns_;
  FormCache<KernelCall> calls_;
};

}  // namespace kerndock::command
