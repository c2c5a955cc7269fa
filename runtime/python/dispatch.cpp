#include "dispatch.hpp"

#include <array>

#include "call.hpp"
#include "fast_method.hpp"
#include "kernel_type.hpp"

namespace kerndock::python {
namespace {

enum class Verb : std::uint8_t { dispatch, outputs, tune };

[[noreturn]] void refuse_subject(Verb verb, const std::string& got) {
  const std::string method = std::array{"dispatch", "outputs", "tune"}.at(static_cast<int>(verb));
  refuse(method + " takes a name or a Kernel first, but got " + got);
}

std::shared_ptr<const Callee> callee_of(const SharedRuntime& shared, nb::handle kernel, Verb verb) {
  if (kernel.type().is(KernelInstance::type)) {
    KernelObject& object = KernelInstance::of(kernel);
    object.was_called |= verb == Verb::dispatch;
    return object.current();
  }
  if (!PyUnicode_Check(kernel.ptr())) refuse_subject(verb, describe(kernel));
  return shared.find(text_of(kernel));
}

template <class Object, Verb Does>
PyObject* with_kernel(PyObject* self, PyObject* const* values, Py_ssize_t count,
                      PyObject* keywords) noexcept {
  return at_boundary([&] {
    auto& object = ready<Object>(self);
    StreamObject* stream = nullptr;
    if constexpr (std::same_as<Object, StreamObject>) stream = &object;
    if (count == 0) refuse_subject(Does, "nothing");
    constexpr auto action = std::array{call, outputs_of, tune}[static_cast<int>(Does)];
    return action(object.shared, stream, callee_of(object.shared, values[0], Does),
                  {{values + 1, values + count}, keywords});
  });
}

}  // namespace

PyMethodDef* runtime_methods() {
  static std::array<PyMethodDef, 4> table{
      fast_method<with_kernel<RuntimeObject, Verb::dispatch>>(
          "dispatch",
          "dispatch($self, kernel, /, *args, **kwargs)\n--\n\n"
          "Checks a call against the kernel's schema, queues it, and returns the outputs that it "
          "left out.\n\n"
          "It runs on the stream that `stream=` names, or on the current one of its arrays' "
          "library, or else on one of the calling thread's own."),
      fast_method<with_kernel<RuntimeObject, Verb::outputs>>(
          "outputs",
          "outputs($self, kernel, /, *args, **kwargs)\n--\n\n"
          "A Placeholder for each buffer that a call would write, by name. It takes what dispatch "
          "does, with a Placeholder for any array, and queues nothing."),
      fast_method<with_kernel<RuntimeObject, Verb::tune>>(
          "tune",
          "tune($self, kernel, /, *args, **kwargs)\n--\n\n"
          "Searches for the quickest configuration that gives the default's results, and returns a "
          "TuneReport.\n\n"
          "It takes what dispatch does, after any TuneOptions. Inputs that are left out are made "
          "up, and no array is written.")};
  return table.data();
}

PyMethodDef* stream_methods() {
  static std::array<PyMethodDef, 4> table{
      fast_method<with_kernel<StreamObject, Verb::dispatch>>(
          "dispatch",
          "dispatch($self, kernel, /, *args, **kwargs)\n--\n\n"
          "As Runtime.dispatch, on this stream, in order with the current streams of its arrays' "
          "libraries."),
      fast_method<with_kernel<StreamObject, Verb::outputs>>(
          "outputs",
          "outputs($self, kernel, /, *args, **kwargs)\n--\n\n"
          "As Runtime.outputs, for this stream's device."),
      fast_method<with_kernel<StreamObject, Verb::tune>>(
          "tune",
          "tune($self, kernel, /, *args, **kwargs)\n--\n\n"
          "As Runtime.tune, on this stream's device.")};
  return table.data();
}

PyObject* call_kernel(PyObject* self, PyObject* const* values, std::size_t count,
                      PyObject* keywords) noexcept {
  return at_boundary([&] {
    KernelObject& kernel = KernelInstance::of(self);
    kernel.was_called = true;
    return call(kernel.shared, nullptr, kernel.current(),
                {{values, values + PyVectorcall_NARGS(count)}, keywords});
  });
}

}  // namespace kerndock::python
