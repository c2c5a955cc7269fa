#pragma once

// What the package's objects hold. Their fields belong to whichever thread has the GIL.

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "gil.hpp"
#include "graph_calls.hpp"
#include "kerndock/kerndock.hpp"
#include "shared_runtime.hpp"
#include "turnstile.hpp"

namespace kerndock::python {

struct RuntimeObject {
  SharedRuntime shared;
};

struct KernelObject {
  /// `callee`, read again if there has been a reload. Another thread may replace that, so whatever
  /// releases the GIL uses this share in it.
  [[nodiscard]] std::shared_ptr<const Callee> current() {
    if (callee->generation != shared.generation()) [[unlikely]] {
      renew();
    }
    return callee;
  }
  void renew();

  SharedRuntime shared;
  std::shared_ptr<const Callee> callee;
  bool is_instance = false;  ///< Whether it came from `instance()`.
  bool was_called = false;
};

struct BufferObject {
  /// Python's, which every argument of every call is compared with.
  static inline PyObject* type = nullptr;

  BufferObject(SharedRuntime runtime, AnyBuffer memory, std::string where)
      : shared(std::move(runtime)), buffer(std::move(memory)), device(std::move(where)) {}

  SharedRuntime shared;
  /// To free pinned memory waits for the device. This share in it outlasts the two below, and ends
  /// when that is safe.
  std::shared_ptr<const AnyBuffer> pinned;
  AnyBuffer buffer;
  std::string device;  ///< Which an empty `buffer` doesn't know.
  /// What a view with gaps was taken from.
  std::shared_ptr<const AnyBuffer> whole;
};

/// What a stream knows of the callbacks that it was given in this process.
struct CallbackTally {
  std::uint32_t forks = Process::forks;
  std::atomic<int> unfinished{0};  ///< It falls without the GIL.
  std::uint64_t chained = 0;       ///< How many were added by the stream's own.
  /// What they raised, which the runtime keeps for a wait. A traceback may well lead back to the
  /// stream, so the collector is told that these references are the stream's.
  std::multiset<PyObject*> raised;
};

class StreamObject {
 public:
  /// `owner` keeps an adopted stream alive.
  StreamObject(SharedRuntime runtime, Stream stream, nb::object owner = {});

  /// Runs `action` on the stream, without the GIL, once no other thread is using it.
  template <class Action>
  decltype(auto) use(const Action& action) {
    const Turnstile::Turn turn(*turnstile_);
    const WithoutGil released;
    return action(*stream_);
  }

  [[nodiscard]] BufferObject allocate(Type type, const Shape& shape);
  [[nodiscard]] void* native() const { return stream_->native(); }

  SharedRuntime shared;
  std::string device;
  std::int32_t gpu;
  std::optional<int> priority;               ///< An adopted stream has none.
  std::shared_ptr<CallbackTally> callbacks;  ///< Null until it has had one.

 private:
  nb::object owner_;
  DroppedWithoutGil<Stream> stream_;
  std::unique_ptr<Turnstile> turnstile_ = std::make_unique<Turnstile>();
};

struct EventObject {
  Event event;
  nb::object stream;  ///< Kept only if that has had callbacks, since it answers for their errors.
};

struct GraphObject {
  SharedRuntime shared;
  GraphCalls calls{};
  DroppedWithoutGil<Graph> graph{Graph()};
};

void bind_runtime(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_buffer(nb::module_& module);
void bind_stream(nb::module_& module);
void bind_graph(nb::module_& module);

}  // namespace kerndock::python
