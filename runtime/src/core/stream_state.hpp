#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "core/allocation.hpp"
#include "core/context.hpp"
#include "core/name_cache.hpp"
#include "core/timeline.hpp"
#include "schema/bind.hpp"

namespace kerndock {

/// What a `Stream` refers to.
class StreamState {
 public:
  explicit StreamState(std::shared_ptr<Context> context);
  StreamState(const StreamState&) = delete;
  StreamState& operator=(const StreamState&) = delete;
  ~StreamState() { timeline_->close(); }

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] Timeline& timeline() const { return *timeline_; }

  KernelEntry& look_up(std::string_view name) { return names_.find(name, context_->registry); }

  /// Checks a call and queues it.
  void dispatch(KernelEntry& kernel, const Launch& launch, std::span<const Argument> arguments) {
    dispatch(kernel, launch, arguments, call_);
  }
  /// The same from inside a host function, whose own call is still in use.
  void dispatch(KernelEntry& kernel, const Launch& launch, std::span<const Argument> arguments,
                Call& call);

  /// Queues a call that is bound already.
  void submit(KernelEntry& kernel, Call& call);

  void set_global(std::string_view name, const Argument& values);

  /// Has this stream wait for the work that an access must follow. `user` and `buffer` are for the
  /// message, if the memory turns out to be on another device.
  void order(Allocation& allocation, Access access, std::string_view user, std::string_view buffer);

 private:
  void queue_bound(KernelEntry& kernel, Call& call);
  void order_buffers(const Call& call);
  void run(KernelEntry& kernel, const Callable& callable, const Call& call);
  void run_prepared(KernelEntry& kernel, const Callable& callable, Call& call);

  std::shared_ptr<Context> context_;
  std::shared_ptr<Timeline> timeline_;
  BindSettings settings_;
  NameCache names_;
  Call call_;
};

}  // namespace kerndock
