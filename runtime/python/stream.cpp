// Python's Stream and Event.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>
#include <initializer_list>
#include <utility>

#include "convert.hpp"
#include "dispatch.hpp"
#include "ending.hpp"
#include "objects.hpp"
#include "recording.hpp"
#include "values.hpp"
#include "waiting.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;

const BufferObject& as_buffer(nb::handle value, const char* name) {
  return as_object<BufferObject>(value, name, "a Buffer");
}

/// Tells the graph that `stream` is recording, if any, of a call that is no kernel's.
void note_call(const StreamObject& stream, std::string_view name,
               std::initializer_list<std::pair<const char*, const BufferObject*>> buffers) {
  const Recording* recording = Recording::on(stream);
  if (recording == nullptr) return;
  GraphCalls& calls = recording->calls;
  const std::size_t call = calls.add(name);
  for (const auto& [place, object] : buffers) {
    calls.put(call, calls.place_of(call, place), Argument::device(object->buffer), nullptr);
  }
}

nb::object allocate_pinned(StreamObject& self, nb::handle given_shape, nb::handle dtype) {
  const Type type = to_type(dtype);
  const Shape shape = to_shape(given_shape);
  const auto count = static_cast<std::size_t>(Layout(shape).count());
  BufferObject memory(self.shared, self.use([&](Stream& stream) {
    return stream.allocate_pinned(type, count).reshape(shape);
  }),
                      self.device);
  memory.pinned = {std::make_unique<AnyBuffer>(memory.buffer).release(), end_when_safe<AnyBuffer>};
  return helper("_pinned", "array_on")(std::move(memory));
}

BufferObject as_side_of_copy(nb::handle value, const char* name) {
  if (value.type().is(BufferObject::type)) return as_buffer(value, name);
  const bool is_pinned = nb::isinstance(value, helper("_pinned", "PinnedArray"));
  const nb::object buffer = is_pinned ? nb::getattr(value, "buffer") : nb::borrow(value);
  return as_object<BufferObject>(buffer, name, "a Buffer or a PinnedArray");
}

BufferObject upload(StreamObject& self, nb::handle values, nb::handle target) {
  Values converted(self.shared, 1);
  const Argument& host = converted.only(not_none(values, "upload: values", "an array"), "upload");
  const Shape shape = host.layout != nullptr ? host.layout->shape() : Shape{host.count};
  const Type type = host.type == type_of<char> ? type_of<std::uint8_t> : host.type;
  BufferObject buffer =
      target.is_none() ? self.allocate(type, shape) : as_buffer(target, "upload: buffer");
  self.use([&](Stream& stream) { stream.upload_from(host, buffer.buffer); });
  return buffer;
}

nb::object download(StreamObject& self, nb::handle buffer, nb::object out) {
  const AnyBuffer& source = as_buffer(buffer, "download: buffer").buffer;
  if (out.is_none()) out = make_array(nullptr, source.type(), source.shape()).source;
  Values converted(self.shared, 1);
  const Argument& host = converted.only(out, "download");
  self.use([&](Stream& stream) { stream.download_to(source, host); });
  for (const Array& array : converted.arrays) array.note_write();
  return out;
}

BufferObject copy(StreamObject& self, nb::handle given_source, nb::handle given_target) {
  const BufferObject source = as_side_of_copy(given_source, "copy: source");
  BufferObject target = given_target.is_none()
                            ? self.allocate(source.buffer.type(), source.buffer.shape())
                            : as_side_of_copy(given_target, "copy: target");
  self.use([&](Stream& stream) { stream.copy(source.buffer, target.buffer); });
  note_call(self, "copy", {{"source", &source}, {"target", &target}});
  return target;
}

void fill(StreamObject& self, nb::handle buffer, nb::handle value) {
  const BufferObject& target = as_buffer(buffer, "fill: buffer");
  const Type type = target.buffer.type();
  const nb::object typed = helper("_values", "with_type")(
      not_none(value, "fill: value", "one element"), to_string(type), "fill");
  Values converted(self.shared, 1);
  const Argument& element =
      converted.only(typed, "fill", {"value", Role::scalar, is_integral(type)});
  self.use([&](Stream& stream) { stream.fill_with(target.buffer, element); });
  note_call(self, "fill", {{"target", &target}});
}

GlobalInfo find_global(const StreamObject& self, nb::handle name) {
  const auto text = as<std::string>(name, "a global's name", "a str");
  return without_gil([&] { return self.shared.runtime().global(text); });
}

void write_global(StreamObject& self, const GlobalInfo& global, const Argument& host) {
  self.use([&](Stream& stream) { stream.set_global_from(global.name, host); });
  if (Recording::on(self) != nullptr) return note_call(self, "set " + global.name, {});
  const nb::bytes value(static_cast<const char*>(host.data), global.count * global.type.size);
  self.shared.origin().attr("note_global")(self.device, global.name, value);
}

void set_global(StreamObject& self, nb::handle name, nb::handle values) {
  not_none(values, "set_global: values", "a number or an array");
  const GlobalInfo global = find_global(self, name);
  const bool is_number = PyLong_Check(values.ptr()) || PyFloat_CheckExact(values.ptr()) ||
                         PyComplex_CheckExact(values.ptr());
  const nb::object listed = is_number ? nb::make_tuple(values) : nb::borrow(values);
  const nb::object typed =
      helper("_values", "with_type")(listed, to_string(global.type), global.name);
  Values converted(self.shared, 1);
  write_global(self, global, converted.only(typed, global.name));
}

void set_global_bytes(StreamObject& self, nb::handle name, const nb::bytes& value) {
  const GlobalInfo global = find_global(self, name);
  write_global(self, global,
               Argument::host(global.type, value.c_str(), value.size() / global.type.size, false));
}

nb::object get_global(StreamObject& self, nb::handle name) {
  const GlobalInfo global = find_global(self, name);
  const Array values = make_array(nullptr, global.type, global.count);
  self.use(
      [&](Stream& stream) { stream.get_global_to(global.name, Argument::array(values.view)); });
  return values.source;
}

std::uintptr_t native_of(const StreamObject& self) {
  return reinterpret_cast<std::uintptr_t>(self.native());
}

int traverse_stream(PyObject* self, visitproc visit, void* arg) {
  if (nb::inst_ready(self) && nb::inst_ptr<StreamObject>(self)->callbacks) {
    for (PyObject* raised : nb::inst_ptr<StreamObject>(self)->callbacks->raised) Py_VISIT(raised);
  }
  return traverse<StreamObject>(self, visit, arg);
}

int traverse_event(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<EventObject>(self)->stream.ptr());
  return 0;
}

void bind_event(nb::module_& module) {
  using Self = const EventObject&;
  const nb::call_guard<WithoutGil> unlocked;
  static std::array<PyType_Slot, 2> slots{
      {{Py_tp_traverse, reinterpret_cast<void*>(traverse_event)}, {}}};
  nb::class_<EventObject>(module, "Event", nb::type_slots(slots.data()), nb::is_final(),
                          "A point in a stream's work.")
      .def(
          "ready", [](Self self) { return self.event.ready(); }, unlocked,
          "Whether the work before it is done.")
      .def("synchronize", synchronize_event, "timeout"_a = nb::none(),
           "Waits for the work before it, and returns None. With a timeout, it waits for at most "
           "so many seconds, and returns whether that is done.")
      .def(
          "since",
          [](Self self, nb::handle given) {
            const auto& start = as_object<EventObject>(given, "since: start", "an Event");
            return without_gil([&] { return self.event.since(start.event).count(); });
          },
          any("start"), "Waits for both, and returns the device's milliseconds between them.");
}

}  // namespace

StreamObject::StreamObject(SharedRuntime runtime, Stream stream, nb::object owner)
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
  wait_for_callbacks_at_exit();
  using Self = StreamObject&;
  static std::array<PyType_Slot, 3> slots{
      {{Py_tp_methods, stream_methods()},
       {Py_tp_traverse, reinterpret_cast<void*>(traverse_stream)},
       {}}};
  nb::class_<StreamObject>(
      module, "Stream", nb::type_slots(slots.data()), nb::is_final(), nb::is_weak_referenceable(),
      "A queue of work on one device, done in order. Threads take turns on it.")
      .def("__repr__", [](Self self) { return "<kerndock.Stream on " + self.device + ">"; })
      .def_ro("device", &StreamObject::device, "cpu or cuda:N.")
      .def_prop_ro("native", native_of, "The cudaStream_t. 0 on the CPU.")
      .def_prop_ro("_runtime", [](Self self) { return RuntimeObject{self.shared}; })
      .def_ro("_priority", &StreamObject::priority)
      .def("_set_global_bytes", set_global_bytes)
      .def("__cuda_stream__", [](Self self) { return nb::make_tuple(0, native_of(self)); })
      .def(
          "allocate",
          [](Self self, nb::handle shape, nb::handle dtype) {
            return self.allocate(to_type(dtype), to_shape(shape));
          },
          any("shape"), any("dtype"), "Memory from the pool, not initialised.")
      .def("allocate_pinned", allocate_pinned, any("shape"), any("dtype"),
           "A NumPy array in host memory that the device reaches directly, not initialised.")
      .def("upload", upload, any("values"), "buffer"_a = nb::none(),
           "Copies a host array over a buffer, or to a new one, and returns that.")
      .def("download", download, any("buffer"), "out"_a = nb::none(),
           "Waits, copies a buffer over a host array or to a new one of NumPy's, and returns that.")
      .def("copy", copy, any("source"), "target"_a = nb::none(),
           "Copies a buffer over another, or to a new one, and returns that. Either may be a "
           "pinned array.")
      .def("fill", fill, any("buffer"), any("value"), "Sets every element.")
      .def("set_global", set_global, any("name"), any("values"),
           "Sets one of a plugin's globals, in this stream's order.")
      .def("get_global", get_global, any("name"), "Waits, and returns one of a plugin's globals.")
      .def("event", event_of, "Marks the end of what has been queued so far.")
      .def(
          "wait",
          [](Self self, nb::handle given) {
            const auto& event = as_object<EventObject>(given, "wait: event", "an Event").event;
            self.use([&](Stream& stream) { stream.wait(event); });
          },
          any("event"), "Has later work wait for an event.")
      .def("then", call_after, any("callback"), "on_error"_a = nb::none(),
           "Has a function called, on another thread, once everything queued so far is done.")
      .def("synchronize", synchronize_stream, "timeout"_a = nb::none(),
           "Waits for everything queued so far, and returns None. With a timeout, it waits for at "
           "most so many seconds, and returns whether that is done.");
}

}  // namespace kerndock::python
