#pragma once

// Queueing calls, copies and graphs on a device.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "kerndock/argument.hpp"
#include "kerndock/buffer.hpp"
#include "kerndock/call_plan.hpp"
#include "kerndock/error.hpp"
#include "kerndock/event.hpp"
#include "kerndock/export.hpp"
#include "kerndock/graph.hpp"
#include "kerndock/host_view.hpp"
#include "kerndock/kernel.hpp"
#include "kerndock/launch.hpp"
#include "kerndock/memory.hpp"
#include "kerndock/op_shapes.hpp"
#include "kerndock/placeholder.hpp"
#include "kerndock/tuning.hpp"

namespace kerndock {

class StreamState;

/// For `Runtime::stream`.
struct StreamOptions {
  /// `cpu` or `cuda:N`. Empty for the runtime's own.
  std::string device{};
  /// Where a GPU has a choice, it starts the work of a higher one first. It has only a few levels,
  /// from 0 up, and takes the nearest.
  int priority = 0;
};

/// A queue of work on one device, done in order. One thread at a time may use it.
///
/// Work on different streams is ordered where it shares a buffer and either side writes it.
/// Copies of a `Stream` refer to the same queue.
class KERNDOCK_API Stream {
 public:
  /// Refers to no queue. Using it is an error.
  Stream() = default;

  /// Checks a call against the kernel's schema and queues it. A `Launch` may come first, and
  /// named values last. If any buffer is in the host's memory, this returns when the call is done.
  template <class... Args>
  void dispatch(std::string_view name, Args&&... args) {
    dispatch_erased(name, detail::erase_all(detail::adapt(std::forward<Args>(args))...));
  }
  template <class... Args>
  void dispatch(const Kernel& kernel, Args&&... args) {
    dispatch_erased(kernel, detail::erase_all(detail::adapt(std::forward<Args>(args))...));
  }

  /// `dispatch`, for a list of arguments that is known only at run time.
  void dispatch_list(std::string_view name, const Launch& launch,
                     std::span<const Argument> arguments);
  void dispatch_list(const Kernel& kernel, const Launch& launch,
                     std::span<const Argument> arguments);

  /// The `out` and `inout` buffers that a call would write, in the schema's order, less any that is
  /// null. It takes what `dispatch` does, but outputs may be left out as in a `CallPlan`, and any
  /// buffer may be a `Placeholder`. It checks the call against the schema, and queues nothing.
  template <class... Args>
  [[nodiscard]] std::vector<OutputInfo> outputs(std::string_view name, Args&&... args) {
    return outputs_erased(name, detail::erase_all(detail::adapt(std::forward<Args>(args))...));
  }
  template <class... Args>
  [[nodiscard]] std::vector<OutputInfo> outputs(const Kernel& kernel, Args&&... args) {
    return outputs_erased(kernel, detail::erase_all(detail::adapt(std::forward<Args>(args))...));
  }

  /// `outputs`, for a list of arguments that is known only at run time.
  [[nodiscard]] std::vector<OutputInfo> outputs_list(std::string_view name, const Launch& launch,
                                                     std::span<const Argument> arguments);
  [[nodiscard]] std::vector<OutputInfo> outputs_list(const Kernel& kernel, const Launch& launch,
                                                     std::span<const Argument> arguments);

  /// Checks a call that leaves outputs out, and says what to allocate for them. It queues nothing.
  [[nodiscard]] CallPlan plan(const Kernel& kernel, const Launch& launch,
                              std::span<const Argument> arguments);
  /// `plan`, for a framework's op. Its outputs are contiguous, and keep the leading dimensions that
  /// the inputs folded.
  [[nodiscard]] CallPlan plan_op(const Kernel& kernel, std::span<const Argument> arguments);
  /// The shapes that `plan_op` would give, as formulas. Buffers are contiguous `Placeholder`s. The
  /// call is checked if `is_exact`; if not, its sizes and scalars stand in for unknown ones.
  [[nodiscard]] OpShapes op_shapes(const Kernel& kernel, std::span<const Argument> arguments,
                                   bool is_exact);
  /// Makes up a call, to time a kernel or warm it up. It is like `plan`, but inputs may be left out
  /// too, and get seeded values within the manifest's `check` hints. It allocates what is left out,
  /// copies buffers from the host to the device, and runs no kernel.
  [[nodiscard]] SampleCall sample_call(const Kernel& kernel, const Launch& launch,
                                       std::span<const Argument> arguments, std::uint64_t seed = 1);

  /// Searches for the quickest configuration of a kernel that gives the default's results, on this
  /// stream's device. It takes what `sample_call` does, and only reads the buffers: candidates run
  /// on copies, in another process. If it is interrupted once the default has been timed, it keeps
  /// what it has found, and returns.
  template <class... Args>
  TuneReport tune(std::string_view name, const TuneOptions& options, Args&&... args) {
    return tune_erased(name, options,
                       detail::erase_all(detail::adapt(std::forward<Args>(args))...));
  }
  template <class... Args>
  TuneReport tune(const Kernel& kernel, const TuneOptions& options, Args&&... args) {
    return tune_erased(kernel, options,
                       detail::erase_all(detail::adapt(std::forward<Args>(args))...));
  }

  /// `tune`, for a list of arguments that is known only at run time.
  TuneReport tune_list(std::string_view name, const TuneOptions& options,
                       std::span<const Argument> arguments);
  TuneReport tune_list(const Kernel& kernel, const TuneOptions& options,
                       std::span<const Argument> arguments);

  /// Device memory from the pool, not initialised: `allocate<float>(n)` or `({rows, cols})`.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(const Shape& shape) {
    return Buffer<T>(allocate(type_of<T>, shape));
  }
  [[nodiscard]] AnyBuffer allocate(Type type, const Shape& shape);

  /// Host memory that this stream's device reaches directly, not initialised. Making and freeing it
  /// are slow, so keep it.
  template <class T>
  [[nodiscard]] PinnedBuffer<T> allocate_pinned(std::size_t count) {
    return PinnedBuffer<T>(Buffer<T>(allocate_pinned(type_of<T>, count)));
  }
  [[nodiscard]] AnyBuffer allocate_pinned(Type type, std::size_t count);

  /// Copies a contiguous buffer over another of the same type and size. Either may be on another
  /// device: then it goes through the host, and this waits for the source.
  void copy(const AnyBuffer& source, const AnyBuffer& target);
  /// The same, to a new buffer on this stream's device.
  template <class T>
  [[nodiscard]] Buffer<std::remove_const_t<T>> copy(const Buffer<T>& source) {
    auto target = allocate<std::remove_const_t<T>>(source.shape());
    copy(source, target);
    return target;
  }

  /// Sets every element of a contiguous buffer. `value` is converted, if it fits.
  template <class Value>
  void fill(const AnyBuffer& buffer, const Value& value) {
    fill_with(buffer, detail::erase(value));
  }

  /// Copies `values` to a new buffer. They may be changed as soon as this returns.
  template <HostRange Range>
  [[nodiscard]] Buffer<std::remove_const_t<ElementOf<Range>>> upload(Range&& values) {
    auto buffer = allocate<std::remove_const_t<ElementOf<Range>>>(std::size(values));
    upload(values, buffer);
    return buffer;
  }

  /// Copies `values` over a contiguous buffer of the same type and size.
  template <HostRange Range>
  void upload(Range&& values, const AnyBuffer& buffer) {
    upload_from(detail::erase(values), buffer);
  }

  /// Waits for the work on a contiguous buffer, and returns its elements.
  template <class T>
  [[nodiscard]] std::vector<std::remove_const_t<T>> download(const Buffer<T>& buffer) {
    static_assert(!std::is_same_v<const T, const bool>,
                  "std::vector<bool> is not contiguous: download into a std::span<bool>");
    std::vector<std::remove_const_t<T>> values(buffer.size());
    download(buffer, values);
    return values;
  }

  /// Waits for the work on a contiguous buffer, and copies it over as many `values` of its type.
  template <HostRange Range>
  void download(const AnyBuffer& buffer, Range&& values) {
    download_to(buffer, detail::erase(std::forward<Range>(values)));
  }

  /// Sets one of a plugin's `[globals]`, in this stream's order, from a value or a range of its own
  /// type and size. Its order with other streams is the caller's business.
  template <class Values>
  void set_global(std::string_view name, const Values& values) {
    set_global_from(name, detail::erase(values));
  }

  /// Waits for this stream, and returns the elements of one of a plugin's `[globals]`.
  template <class T>
  [[nodiscard]] std::vector<T> get_global(std::string_view name) {
    std::vector<T> values(global_bytes(name) / sizeof(T));
    get_global_to(name, detail::erase(values));
    return values;
  }

  /// The five above, for host values whose type is known only at run time.
  void fill_with(const AnyBuffer& buffer, const Argument& value);
  void upload_from(const Argument& values, const AnyBuffer& buffer);
  void download_to(const AnyBuffer& buffer, const Argument& values);
  void set_global_from(std::string_view name, const Argument& values);
  void get_global_to(std::string_view name, const Argument& values);

  /// Runs `calls`. What they give this stream is checked and kept as a graph, and is not run.
  [[nodiscard]] Graph record(const std::function<void()>& calls);
  /// The same, to time them: no two run side by side, and the graph is never optimized.
  [[nodiscard]] Graph record_in_order(const std::function<void()>& calls);
  /// Queues a graph that was recorded on any stream of this runtime and device.
  void replay(const Graph& graph);

  /// Marks the end of what has been queued so far.
  [[nodiscard]] Event event();
  /// Has later work wait for `event`. If that is of another device, the host waits.
  void wait(const Event& event);

  /// Has later work wait for what another library's `cudaStream_t` has been given so far.
  void follow(void* native);
  /// The reverse: has that stream's later work wait for what this one has been given.
  void lead(void* native);
  /// Counts as a write of `buffer`, for work that is queued through `native()`: this stream waits
  /// for the buffer's other users, and they will wait for it.
  void claim(const AnyBuffer& buffer);

  /// Has `callback` run once everything queued so far is done, on a thread that this stream keeps
  /// for its callbacks. It holds up no later work but them, and may use the runtime. If the work
  /// failed, `on_error` runs in its place. What either throws is logged, and thrown by the next
  /// wait for it, as is a failure where there is no `on_error`. The last copy of a `Stream` to end
  /// waits for its callbacks.
  void then(std::function<void()> callback, std::function<void(const Error&)> on_error = {});

  /// Waits for everything queued so far, callbacks included.
  void synchronize();
  /// The same, for at most `limit`, and returns whether it is done. With 0 or less it only asks.
  [[nodiscard]] bool synchronize_for(std::chrono::duration<double> limit);

  /// `cpu` or `cuda:N`.
  [[nodiscard]] std::string device() const;
  /// The `CUstream`, which is also a `cudaStream_t`. Null on the CPU.
  [[nodiscard]] void* native() const;

 private:
  friend class Runtime;
  friend struct Internals;

  template <class Subject, std::size_t Count>
  void dispatch_erased(const Subject& kernel, const detail::Erased<Count>& call) {
    dispatch_list(kernel, call.launch, call.arguments);
  }

  template <class Subject, std::size_t Count>
  std::vector<OutputInfo> outputs_erased(const Subject& kernel, const detail::Erased<Count>& call) {
    return outputs_list(kernel, call.launch, call.arguments);
  }

  template <class Subject, std::size_t Count>
  TuneReport tune_erased(const Subject& kernel, const TuneOptions& options,
                         const detail::Erased<Count>& call) {
    if (call.launch.grid.axes != 0 || call.launch.block.axes != 0 || call.launch.shared) {
      throw Error(Code::bad_launch, "a call that gives its own geometry is never tuned");
    }
    return tune_list(kernel, options, call.arguments);
  }

  explicit Stream(std::shared_ptr<StreamState> state);
  [[nodiscard]] StreamState& state() const;
  /// The same, if `kernel` is of this stream's runtime.
  [[nodiscard]] StreamState& state_for(const Kernel& kernel) const;
  [[nodiscard]] Graph make_graph(const std::function<void()>& calls, bool in_order);
  [[nodiscard]] std::size_t global_bytes(std::string_view name) const;

  std::shared_ptr<StreamState> state_;
};

}  // namespace kerndock
