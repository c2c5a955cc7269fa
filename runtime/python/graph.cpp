// Python's Graph, and a Stream's recording and replaying.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <optional>
#include <span>

#include "convert.hpp"
#include "fast_method.hpp"
#include "objects.hpp"
#include "recording.hpp"
#include "their_streams.hpp"
#include "values.hpp"

namespace kerndock::python {
namespace {

GraphObject record(StreamObject& self, nb::handle calls) {
  if (PyCallable_Check(calls.ptr()) == 0) refuse_type("record: calls", calls, "a function");
  GraphObject made{self.shared};
  const Recording recording(self, made.calls);
  *made.graph = self.use([&](Stream& stream) {
    return stream.record([&] {
      const nb::gil_scoped_acquire acquired;
      calls();
    });
  });
  return made;
}

void replay(StreamObject& self, nb::handle given) {
  const auto& graph = as_object<GraphObject>(given, "replay: graph", "a Graph");
  if (const Recording* outer = Recording::on(self)) {
    self.use([&](Stream& stream) { stream.replay(*graph.graph); });
    return outer->calls.append(graph.calls);
  }
  TheirStreams theirs;
  const auto arrays = graph.calls.arrays();
  for (const auto& [array, is_written] : *arrays) {
    if (array->has_moved()) {
      refuse("replay: the memory of " + describe(array->source) +
             " of the graph has been freed or "
             "exchanged; set that argument again, or record another graph");
    }
    theirs.add(*array, self.gpu);
  }
  for (const auto& [array, is_written] : *arrays) {
    if (is_written) array->note_write();
  }
  self.use([&](Stream& stream) { theirs.around(stream, [&] { stream.replay(*graph.graph); }); });
}

/// `calls` are those that `which` stands for, and `keywords` is a tuple or null.
template <class Which>
void set_in(GraphObject& self, Which which, std::span<const std::size_t> calls,
            PyObject* const* given, PyObject* keywords) {
  const std::size_t first = calls.empty() ? self.graph->size() : calls.front();
  const Py_ssize_t count = keywords != nullptr ? PyTuple_Size(keywords) : 0;
  Values values(self.shared, count);
  for (Py_ssize_t i = 0; i < count; ++i) {
    const std::string_view keyword = text_of(PyTuple_GetItem(keywords, i));
    values.add_keyword(self.calls.callee(first), keyword, given[i]);
    if (values.has_unsettled) {
      values.settle(values.arguments().size() - 1,
                    self.calls.place_of(first, values.arguments().back().name));
    }
    if (values.problem) refuse("set: " + std::string(keyword) + ": " + values.problem->message);
  }
  without_gil([&] { self.graph->set_list(which, values.arguments()); });
  for (const Argument& argument : values.arguments()) {
    if (argument.kind == Argument::Kind::scalar) continue;
    for (const std::size_t call : calls) {
      self.calls.put(call, self.calls.place_of(call, argument.name), argument,
                     values.array_of(argument));
    }
  }
}

std::span<const std::size_t> calls_named(const GraphObject& self, std::string_view name) {
  if (!self.shared.is_alias(name)) return self.calls.calls_of(name);
  return self.calls.calls_of(without_gil([&] {
    const Kernel kernel = self.graph->kernel(name);
    return kernel ? kernel.name() : std::string(name);
  }));
}

void set_values(GraphObject& self, nb::handle call, PyObject* const* given, PyObject* keywords) {
  if (std::size_t index = 0; try_convert(call, index)) {
    return set_in(self, index, {&index, 1}, given, keywords);
  }
  if (!PyUnicode_Check(call.ptr())) {
    throw WrongType("set takes a call's number, from 0, or a kernel's name");
  }
  const std::string_view name = text_of(call);
  set_in(self, name, calls_named(self, name), given, keywords);
}

PyObject* set(PyObject* self, PyObject* const* values, Py_ssize_t count,
              PyObject* keywords) noexcept {
  return at_boundary([&]() -> nb::object {
    if (count != 1) throw WrongType("set takes one call or kernel, and then values by keyword");
    set_values(ready<GraphObject>(self), values[0], values + 1, keywords);
    return nb::none();
  });
}

/// One of `replace`'s arguments.
struct DeviceMemory {
  DeviceMemory(const SharedRuntime& shared, nb::handle value, const char* name) {
    if (nb::isinstance<BufferObject>(value)) {
      buffer = ready<BufferObject>(value).buffer;
      return;
    }
    Values values(shared, 1);
    values.add(value);
    values.settle(0, {name, Role::in});
    if (values.problem) throw WrongType(name + (": " + values.problem->message));
    const Array* found = values.array_of(values.arguments().back());
    if (found == nullptr || !found->is_on_gpu()) {
      refuse_type(name, value, "a Buffer, or an array on a GPU");
    }
    const ArrayView& view = array.emplace(*found).view;
    buffer = without_gil([&] { return shared.runtime().wrap(view.type, view.data, view.layout); });
    if (!view.writable) buffer = buffer.read_only();
  }

  std::optional<Array> array;
  AnyBuffer buffer;
};

void replace(GraphObject& self, nb::handle old, nb::handle replacement) {
  const DeviceMemory from(self.shared, old, "replace: old");
  const DeviceMemory to(self.shared, replacement, "replace: replacement");
  without_gil([&] { self.graph->replace(from.buffer, to.buffer); });
  self.calls.replace(from.buffer, to.buffer, to.array ? &*to.array : nullptr);
}

std::vector<std::size_t> dependencies(const GraphObject& self, nb::handle call) {
  const auto index = as<std::size_t>(call, "dependencies: call", "an integer from 0");
  return without_gil([&] { return self.graph->dependencies(index); });
}

}  // namespace

void bind_graph(nb::module_& module) {
  using Self = GraphObject&;
  static std::array<PyMethodDef, 2> methods{fast_method<set>(
      "set",
      "set($self, call, /, **values)\n--\n\n"
      "Changes arguments of one call, counted from 0, or of every call of a kernel.")};
  static std::array<PyType_Slot, 3> slots{
      {{Py_tp_methods, methods.data()}, traverse_slot<GraphObject>(), {}}};
  nb::class_<GraphObject>(module, "Graph", nb::type_slots(slots.data()), nb::is_final(),
                          nb::is_weak_referenceable(),
                          "Calls that Stream.record has checked. It keeps their arrays alive.")
      .def("__len__", [](Self self) { return self.graph->size(); })
      .def("replace", replace, any("old"), any("replacement"),
           "Has every use of a buffer or a GPU's array, or of its slices, use another.")
      .def(
          "optimize", [](Self self) { self.graph->optimize(); }, nb::call_guard<WithoutGil>(),
          "Rewrites its kernels to run faster now, and not in the background after a few replays.")
      .def(
          "launches", [](Self self) { return self.graph->launches(); },
          nb::call_guard<WithoutGil>(), "How many launches the next replay has.")
      .def(
          "explain", [](Self self) { return self.graph->explain(); }, nb::call_guard<WithoutGil>(),
          "What was done to each call, or why not.")
      .def("dependencies", dependencies, any("call"),
           "The earlier calls that one waits for directly.")
      .def(
          "to_graphviz", [](Self self) { return self.graph->to_graphviz(); },
          nb::call_guard<WithoutGil>(),
          "The calls and those dependencies, in Graphviz's language.");

  nb::borrow<nb::class_<StreamObject>>(nb::type<StreamObject>())
      .def("record", record, any("calls"),
           "Runs a function, and returns its calls as a graph in place of queueing them.")
      .def("replay", replay, any("graph"), "Queues a graph.");
}

}  // namespace kerndock::python
