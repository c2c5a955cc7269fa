// Python's Stream and Event.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>

#include "call.hpp"
#include "convert.hpp"
#include "objects.hpp"
#include "values.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;

BufferObject upload(StreamObject& self, nb::handle values, const BufferObject* target) {
  Values converted(1);
  const Argument& host = converted.only(values, "upload");
  const Shape shape = host.layout != nullptr ? host.layout->shape() : Shape{host.count};
  const Type type = host.type == type_of<char> ? type_of<std::uint8_t> : host.type;
  BufferObject buffer = target != nullptr ? *target : self.allocate(type, shape);
  self.use([&](Stream& stream) { stream.upload_from(host, buffer.buffer); });
  return buffer;
}

nb::object download(StreamObject& self, const BufferObject& source, nb::object out) {
  if (out.is_none()) out = make_array(nullptr, source.buffer.type(), source.buffer.shape()).source;
  Values converted(1);
  const Argument& host = converted.only(out, "download");
  self.use([&](Stream& stream) { stream.download_to(source.buffer, host); });
  return out;
}

BufferObject copy(StreamObject& self, const BufferObject& source, const BufferObject* target) {
  BufferObject buffer =
      target != nullptr ? *target : self.allocate(source.buffer.type(), source.buffer.shape());
  self.use([&](Stream& stream) { stream.copy(source.buffer, buffer.buffer); });
  return buffer;
}

void fill(StreamObject& self, const BufferObject& target, nb::handle value) {
  const nb::object typed =
      helper("_dtypes", "with_type")(value, to_string(target.buffer.type()), "fill");
  Values converted(1);
  const Argument& element = converted.only(typed, "fill");
  self.use([&](Stream& stream) { stream.fill_with(target.buffer, element); });
}

GlobalInfo find_global(const StreamObject& self, std::string_view name) {
  return without_gil([&] { return self.shared->runtime.global(name); });
}

void set_global(StreamObject& self, std::string_view name, nb::handle values) {
  const GlobalInfo global = find_global(self, name);
  const bool is_number = PyLong_Check(values.ptr()) || PyFloat_CheckExact(values.ptr()) ||
                         PyComplex_CheckExact(values.ptr());
  const nb::object listed = is_number ? nb::make_tuple(values) : nb::borrow(values);
  const nb::object typed =
      helper("_dtypes", "with_type")(listed, to_string(global.type), global.name);
  Values converted(1);
  const Argument& host = converted.only(typed, global.name);
  self.use([&](Stream& stream) { stream.set_global_from(name, host); });
}

nb::object get_global(StreamObject& self, std::string_view name) {
  const GlobalInfo global = find_global(self, name);
  const Array values = make_array(nullptr, global.type, global.count);
  self.use([&](Stream& stream) { stream.get_global_to(name, Argument::array(values.view)); });
  return values.source;
}

std::uintptr_t native_of(const StreamObject& self) {
  return reinterpret_cast<std::uintptr_t>(self.native());
}

void bind_event(nb::module_& module) {
  const nb::call_guard<WithoutGil> unlocked;
  nb::class_<Event>(module, "Event", nb::is_final(), "A point in a stream's work.")
      .def("ready", &Event::ready, unlocked, "Whether the work before it is done.")
      .def("synchronize", &Event::synchronize, unlocked, "Waits until it is.")
      .def(
          "since", [](const Event& self, const Event& start) { return self.since(start).count(); },
          "start"_a, unlocked,
          "Waits for both, and returns the device's milliseconds between them.");
}

}  // namespace

StreamObject::StreamObject(std::shared_ptr<SharedRuntime> runtime, Stream stream, nb::object owner)
    : shared(std::move(runtime)),
      device(stream.device()),
      gpu(ArrayView::gpu_of(device)),
      owner_(std::move(owner)),
      stream_(std::move(stream)) {}

BufferObject StreamObject::allocate(Type type, const Shape& shape) {
  return {shared, use([&](Stream& stream) { return stream.allocate(type, shape); }), device};
}

void bind_stream(nb::module_& module) {
  bind_event(module);
  using Self = StreamObject&;
  static std::array<PyType_Slot, 2> slots{{{Py_tp_methods, stream_methods()}, {}}};
  nb::class_<StreamObject>(
      module, "Stream", nb::type_slots(slots.data()), nb::is_final(), nb::is_weak_referenceable(),
      "A queue of work on one device, done in order. Threads take turns on it.")
      .def("__repr__", [](Self self) { return "<kerndock.Stream on " + self.device + ">"; })
      .def_ro("device", &StreamObject::device, "cpu or cuda:N.")
      .def_prop_ro("native", native_of, "The cudaStream_t. 0 on the CPU.")
      .def("__cuda_stream__", [](Self self) { return nb::make_tuple(0, native_of(self)); })
      .def(
          "allocate",
          [](Self self, nb::handle shape, nb::handle dtype) {
            return self.allocate(to_type(dtype), to_shape(shape));
          },
          "shape"_a, "dtype"_a, "Memory from the pool, not initialised.")
      .def("upload", upload, "values"_a, "buffer"_a = nb::none(),
           "Copies a host array over a buffer, or to a new one, and returns that.")
      .def("download", download, "buffer"_a, "out"_a = nb::none(),
           "Waits, copies a buffer over a host array or to a new one of NumPy's, and returns that.")
      .def("copy", copy, "source"_a, "target"_a = nb::none(),
           "Copies a buffer over another, or to a new one, and returns that.")
      .def("fill", fill, "buffer"_a, "value"_a, "Sets every element.")
      .def("set_global", set_global, "name"_a, "values"_a,
           "Sets one of a plugin's globals, in this stream's order.")
      .def("get_global", get_global, "name"_a, "Waits, and returns one of a plugin's globals.")
      .def(
          "event",
          [](Self self) { return self.use([](Stream& stream) { return stream.event(); }); },
          "Marks the end of what has been queued so far.")
      .def(
          "wait",
          [](Self self, const Event& event) {
            self.use([&](Stream& stream) { stream.wait(event); });
          },
          "event"_a, "Has later work wait for an event.")
      .def(
          "synchronize", [](Self self) { self.use([](Stream& stream) { stream.synchronize(); }); },
          "Waits for everything queued so far.");
}

}  // namespace kerndock::python
