#include "waiting.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <stdexcept>
#include <thread>
#include <utility>

#include "convert.hpp"
#include "recording.hpp"

namespace kerndock::python {
namespace {

using Seconds = std::chrono::duration<double>;

std::atomic<int> callbacks_to_come{0};
bool is_exiting = false;
thread_local const CallbackTally* served_here = nullptr;

/// Empty for no limit.
std::optional<Seconds> to_limit(nb::handle timeout) {
  if (timeout.is_none()) return std::nullopt;
  return Seconds(as<double>(timeout, "synchronize: timeout", "a number of seconds, or None"));
}

/// A callback's exception, on its way through the runtime to a wait.
class Raised : public std::runtime_error {
 public:
  Raised(const nb::python_error& error, const std::shared_ptr<CallbackTally>& tally)
      : runtime_error(error.what()),
        exception_(error.value().inc_ref().ptr(), [tally](PyObject* kept) {
          if (Py_IsInitialized() == 0) return;
          const nb::gil_scoped_acquire acquired;
          tally->raised.extract(kept);
          Py_DECREF(kept);
        }) {
    tally->raised.insert(exception_.get());
  }

  [[noreturn]] void raise_again() const {
    PyErr_SetObject(nb::handle(exception_.get()).type().ptr(), exception_.get());
    throw nb::python_error();
  }

 private:
  std::shared_ptr<PyObject> exception_;
};

/// It is made with the GIL, and called and dropped without. Until then the interpreter doesn't end.
class PythonCallback {
 public:
  PythonCallback(nb::handle stream, nb::handle callback, nb::handle on_error,
                 std::shared_ptr<CallbackTally> tally)
      : held_(share(nb::make_tuple(callback, on_error, stream))), tally_(std::move(tally)) {
    ++tally_->unfinished;
    ++callbacks_to_come;
  }
  PythonCallback(const PythonCallback&) = delete;
  PythonCallback& operator=(const PythonCallback&) = delete;

  ~PythonCallback() {
    held_.reset();
    --tally_->unfinished;
    if (tally_->forks == Process::forks) --callbacks_to_come;
  }

  /// Calls `on_error` if there is an `error`.
  void call(const Error* error) const {
    if (Py_IsInitialized() == 0) return;
    served_here = tally_.get();
    const nb::gil_scoped_acquire acquired;
    const nb::handle held(held_.get());
    if (error != nullptr) raise_error(*error);
    try {
      error != nullptr ? held[1](nb::python_error().value()) : held[0]();
    } catch (const nb::python_error& raised) {
      throw Raised(raised, tally_);
    }
  }

 private:
  std::shared_ptr<PyObject> held_;
  std::shared_ptr<CallbackTally> tally_;
};

/// A recording has its stream's turn throughout, and any stream's callback may be waiting for that.
void check_may_wait_for(const EventObject& event) {
  if (Recording::innermost() == nullptr || !event.stream) return;
  const CallbackTally& tally = *nb::inst_ptr<StreamObject>(event.stream)->callbacks;
  if (&tally == served_here || tally.unfinished == 0) return;
  if (without_gil([&] { return event.event.ready(); })) return;
  refuse(
      "synchronize: can't wait for callbacks during record, since they may need the stream that is "
      "recording; wait before it",
      Code::not_recordable);
}

template <class Wait>
bool raising_again(const Wait& wait) try {
  return wait();
} catch (const Raised& raised) {
  raised.raise_again();
}

bool wait_for(const EventObject& event, std::optional<Seconds> limit) {
  if (!limit || limit->count() > 0) check_may_wait_for(event);
  return raising_again([&] {
    const WithoutGil released;
    if (limit) return event.event.synchronize_for(*limit);
    event.event.synchronize();
    return true;
  });
}

/// A callback may need a turn on its stream, so this waits on events, between turns. It doesn't
/// wait for the stream to be idle, which other threads could put off for ever.
bool wait_for(StreamObject& stream, std::optional<Seconds> limit) {
  const auto start = std::chrono::steady_clock::now();
  const auto wait_for_all_so_far = [&] {
    const EventObject end = event_of(stream);
    if (!limit) return wait_for(end, limit);
    return wait_for(end, *limit - (std::chrono::steady_clock::now() - start));
  };
  for (const std::shared_ptr<const CallbackTally> tally = stream.callbacks; tally;) {
    const std::uint64_t chained = tally->chained;
    if (!wait_for_all_so_far()) return false;
    if (chained == tally->chained) break;
  }
  return wait_for_all_so_far();  // The callbacks may have queued work.
}

}  // namespace

EventObject event_of(StreamObject& stream) {
  Event event = stream.use([](Stream& own) { return own.event(); });
  return {std::move(event), stream.callbacks ? nb::find(stream) : nb::object()};
}

std::optional<bool> synchronize_stream(StreamObject& stream, nb::handle timeout) {
  const std::optional<Seconds> limit = to_limit(timeout);
  if (!limit && !stream.callbacks) {
    stream.use([](Stream& own) { own.synchronize(); });
    return std::nullopt;
  }
  if (limit && limit->count() <= 0) {
    return raising_again(
        [&] { return stream.use([](Stream& own) { return own.synchronize_for({}); }); });
  }
  const bool is_done = wait_for(stream, limit);
  return limit ? std::optional(is_done) : std::nullopt;
}

std::optional<bool> synchronize_event(const EventObject& event, nb::handle timeout) {
  const std::optional<Seconds> limit = to_limit(timeout);
  const bool is_done = wait_for(event, limit);
  return limit ? std::optional(is_done) : std::nullopt;
}

void call_after(nb::handle stream, nb::handle callback, nb::handle on_error) {
  auto& self = as_object<StreamObject>(stream, "then: self", "a Stream");
  if (PyCallable_Check(callback.ptr()) == 0) refuse_type("then: callback", callback, "a function");
  if (!on_error.is_none() && PyCallable_Check(on_error.ptr()) == 0) {
    refuse_type("then: on_error", on_error, "a function or None");
  }
  if (is_exiting && served_here == nullptr) {
    refuse("then: Python is exiting, so the callback might never run", Code::unsupported);
  }
  if (!self.callbacks || self.callbacks->forks != Process::forks) {
    self.callbacks = std::make_shared<CallbackTally>();
  }
  if (served_here == self.callbacks.get()) ++self.callbacks->chained;
  auto kept = std::make_shared<const PythonCallback>(stream, callback, on_error, self.callbacks);
  std::function<void(const Error&)> failed;
  if (!on_error.is_none()) failed = [kept](const Error& error) { kept->call(&error); };
  self.use([&](Stream& own) {
    own.then([last = std::move(kept)] { last->call(nullptr); }, std::move(failed));
  });
}

void wait_for_callbacks_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { callbacks_to_come = 0; });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    is_exiting = true;
    while (callbacks_to_come != 0) {
      without_gil([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  }));
}

}  // namespace kerndock::python
