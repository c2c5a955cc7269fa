#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"
#include "objects.hpp"
#include "recording.hpp"
#include "their_streams.hpp"
#include "values.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;

GraphObject record(StreamObject& self, const nb::callable& calls) {
  GraphObject made{self.shared};
  const Recording recording(self, made);
  made.graph = self.use([&](Stream& stream) {
    return stream.record([&] {
      const nb::gil_scoped_acquire acquired;
      calls();
    });
  });
  return made;
}

void replay(StreamObject& self, const GraphObject& graph) {
  TheirStreams theirs;
  Recording* outer = Recording::find(*self.shared, &self);
  std::vector<Array> arrays = graph.recorded;
  for (const auto& [place, array] : graph.changed) arrays.push_back(array);
  for (const Array& array : arrays) {
    outer != nullptr ? outer->graph.recorded.push_back(array) : theirs.add(array, self.gpu);
  }
  self.use([&](Stream& stream) { theirs.around(stream, [&] { stream.replay(graph.graph); }); });
}

void set(GraphObject& self, const std::variant<std::size_t, std::string>& call,
         const nb::kwargs& changes) {
  Values values(changes.size());
  std::map<std::string, Array> arrays;
  const std::string subject(text_of(nb::str(nb::cast(call))));
  for (const auto [name, value] : changes) {
    values.add(value, text_of(name));
    if (values.problem) {
      refuse("set: " + std::string(text_of(name)) + ": " + values.problem->message);
    }
    if (values.arguments().back().gpu == ArrayView::on_host) continue;
    arrays[subject + " " + std::string(text_of(name))] = values.arrays.back();
  }
  without_gil([&] {
    std::visit([&](const auto& which) { self.graph.set_list(which, values.arguments()); }, call);
  });
  arrays.merge(self.changed);
  self.changed = std::move(arrays);
}

}  // namespace

void bind_graph(nb::module_& module) {
  using Self = GraphObject&;
  const nb::call_guard<WithoutGil> unlocked;
  nb::class_<GraphObject>(module, "Graph", nb::is_final(), nb::is_weak_referenceable(),
                          "Calls that Stream.record has checked. It keeps their arrays alive.")
      .def("__len__", [](Self self) { return self.graph.size(); })
      .def("set", set, nb::arg(), "values"_a,
           "Changes arguments of one call, counted from 0, or of every call of a kernel.")
      .def(
          "replace",
          [](Self self, const BufferObject& old, const BufferObject& fresh) {
            self.graph.replace(old.buffer, fresh.buffer);
          },
          "old"_a, "replacement"_a, unlocked,
          "Has every use of a buffer, or of its slices, use another.")
      .def(
          "dependencies", [](Self self, std::size_t call) { return self.graph.dependencies(call); },
          "call"_a, unlocked, "The earlier calls that one waits for directly.")
      .def(
          "to_graphviz", [](Self self) { return self.graph.to_graphviz(); }, unlocked,
          "The calls and those dependencies, in Graphviz's language.");

  nb::borrow<nb::class_<StreamObject>>(nb::type<StreamObject>())
      .def("record", record, "calls"_a,
           "Runs a function, and returns its calls as a graph in place of queueing them.")
      .def("replay", replay, "graph"_a, "Queues a graph.");
}

}  // namespace kerndock::python
