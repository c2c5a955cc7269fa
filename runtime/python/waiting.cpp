#include "waiting.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "convert.hpp"

namespace kerndock::python {
namespace {

using Seconds = std::chrono::duration<double>;

std::atomic<int> callbacks_to_come{0};
bool is_exiting = false;
thread_local bool is_calling_back = false;

Seconds to_limit(nb::handle timeout) {
  return Seconds(as<double>(timeout, "synchronize: timeout", "a number of seconds, or None"));
}

/// It is made with the GIL, and called and dropped without. Until then the interpreter doesn't end.
class PythonCallback {
 public:
  PythonCallback(nb::handle stream, nb::handle callback, nb::handle on_error)
      : held_(share(nb::make_tuple(callback, on_error, stream))) {
    ++callbacks_to_come;
  }
  PythonCallback(const PythonCallback&) = delete;
  PythonCallback& operator=(const PythonCallback&) = delete;

  ~PythonCallback() {
    held_.reset();
    if (forks_ == Process::forks) --callbacks_to_come;
  }

  /// Calls `on_error` if there is an `error`.
  void call(const Error* error) const {
    if (Py_IsInitialized() == 0) return;
    is_calling_back = true;
    const nb::gil_scoped_acquire acquired;
    const nb::handle held(held_.get());
    if (error != nullptr) raise_error(*error);
    error != nullptr ? held[1](nb::python_error().value()) : held[0]();
  }

 private:
  std::shared_ptr<PyObject> held_;
  std::uint32_t forks_ = Process::forks;
};

}  // namespace

// A callback may need a turn on its stream, so nothing waits for one during a turn.
std::optional<bool> synchronize_stream(StreamObject& stream, nb::handle timeout) {
  if (timeout.is_none() && !stream.has_had_callbacks) {
    stream.use([](Stream& own) { own.synchronize(); });
    return std::nullopt;
  }
  const bool only_asks = !timeout.is_none() && to_limit(timeout).count() <= 0;
  if (only_asks) return stream.use([](Stream& own) { return own.synchronize_for({}); });
  return synchronize_event(stream.use([](Stream& own) { return own.event(); }), timeout);
}

std::optional<bool> synchronize_event(const Event& event, nb::handle timeout) {
  if (timeout.is_none()) {
    without_gil([&] { event.synchronize(); });
    return std::nullopt;
  }
  const Seconds limit = to_limit(timeout);
  return without_gil([&] { return event.synchronize_for(limit); });
}

void call_after(nb::handle stream, nb::handle callback, nb::handle on_error) {
  auto& self = as_object<StreamObject>(stream, "then: self", "a Stream");
  if (PyCallable_Check(callback.ptr()) == 0) refuse_type("then: callback", callback, "a function");
  if (!on_error.is_none() && PyCallable_Check(on_error.ptr()) == 0) {
    refuse_type("then: on_error", on_error, "a function or None");
  }
  if (is_exiting && !is_calling_back) {
    refuse("then: Python is exiting, so the callback might never run", Code::unsupported);
  }
  auto kept = std::make_shared<const PythonCallback>(stream, callback, on_error);
  std::function<void(const Error&)> failed;
  if (!on_error.is_none()) failed = [kept](const Error& error) { kept->call(&error); };
  self.has_had_callbacks = true;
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
