#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "bind/bind.hpp"
#include "core/allocation.hpp"
#include "core/context.hpp"
#include "core/name_cache.hpp"
#include "core/node.hpp"
#include "core/timeline.hpp"
#include "kerndock/call_plan.hpp"
#include "kerndock/stream.hpp"

namespace kerndock {

class GraphState;

/// What a `Stream` refers to.
class StreamState {
 public:
  /// `device` is one of the context's, and made `queue`.
  StreamState(std::shared_ptr<Context> context, const OpenDevice& device,
              std::unique_ptr<backend::Queue> queue);
  /// A plain stream on the context's first device.
  explicit StreamState(const std::shared_ptr<Context>& context, const StreamOptions& options = {});
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState();

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] backend::Device& device() const { return device_; }
  [[nodiscard]] Timeline& timeline() const { return *timeline_; }
  [[nodiscard]] backend::Queue& queue() const { return timeline_->queue(); }
  /// A new stream of the same runtime.
  [[nodiscard]] std::unique_ptr<StreamState> sibling_on(const std::string& device) const {
    return std::make_unique<StreamState>(context_, StreamOptions{device});
  }

  KernelSlot& look_up(std::string_view name) { return names_.find(name, context_->registry); }

  /// Checks a call of the kernel's current version, and queues it.
  void dispatch(const KernelSlot& slot, const Launch& launch, std::span<const Argument> arguments);
  /// The same for one version, which the caller keeps alive.
  void dispatch(registry::KernelEntry& kernel, const Launch& launch,
                std::span<const Argument> arguments) {
    dispatch(kernel, launch, arguments, call_);
  }
  /// The same from inside a host function, whose own call is still in use.
  void dispatch(registry::KernelEntry& kernel, const Launch& launch,
                std::span<const Argument> arguments, bind::Call& call);
  [[nodiscard]] CallPlan plan(const KernelSlot& slot, const Launch& launch,
                              std::span<const Argument> arguments);
  /// Queues a call that is bound already.
  void submit(registry::KernelEntry& kernel, bind::Call& call);

  void copy(const Argument& source, const Argument& target);
  void fill(const Argument& target, const Argument& value);
  void set_global(registry::GlobalEntry& global, const Argument& values);

  /// Runs `work`, which queues one call of `name`, under the monitor if there is one.
  void observe(const std::string& name, const std::function<void()>& work);
  /// Says that another library may capture it.
  void mark_adopted() { is_plain_ = false; }

  /// Has this stream wait for the work that an access must follow. `user` and `buffer` are for the
  /// message, if it can't.
  void order(Allocation& allocation, Access access, std::string_view user, std::string_view buffer);

  /// Runs `calls`, and returns the nodes that they gave this stream in place of queueing them.
  std::shared_ptr<GraphState> record(const std::function<void()>& calls);
  /// Null unless that is under way.
  [[nodiscard]] std::vector<Node>* recording() const { return recording_; }

  /// These refuse `what` while another library captures the stream; the second, while we record
  /// too.
  void check_is_not_captured(std::string_view what) const;
  void check_is_running(std::string_view what) const;

 private:
  void dispatch_attended(const KernelSlot& slot, Launch launch,
                         std::span<const Argument> arguments);
  void queue_bound(registry::KernelEntry& kernel, bind::Call& call);
  void order_buffers(const bind::Call& call);
  void run(registry::KernelEntry& kernel, const registry::Callable& callable,
           const bind::Call& call);
  void run_prepared(registry::KernelEntry& kernel, const registry::Callable& callable,
                    bind::Call& call);

  std::shared_ptr<Context> context_;
  backend::Device& device_;
  std::shared_ptr<Timeline> timeline_;
  std::vector<Node>* recording_ = nullptr;
  std::shared_ptr<registry::Rcu::Reader> turns_;
  bool is_plain_;  ///< Neither monitored nor adopted.
  bind::BindSettings settings_;
  NameCache names_;
  bind::Call call_;
};

}  // namespace kerndock
