// Python's Kernel and Launch.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>

#include "call.hpp"
#include "convert.hpp"
#include "objects.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;

nb::tuple parameters_of(const KernelObject& self) {
  constexpr std::array roles{"scalar", "computed", "in", "out", "inout", "scratch"};
  nb::list all;
  for (const ParameterInfo& info : without_gil([&] { return self.callee->kernel.parameters(); })) {
    nb::list types;
    for (const Type type : info.types) types.append(to_string(type));
    all.append(helper("_schema", "Parameter")(
        info.name, info.spelling, roles.at(static_cast<std::size_t>(info.role)), nb::tuple(types),
        nb::tuple(nb::cast(info.extents)), info.optional, info.zeroed, info.inferable));
  }
  return nb::tuple(all);
}

nb::tuple overloads_of(const KernelObject& self) {
  nb::list all;
  for (const OverloadInfo& info : without_gil([&] { return self.callee->kernel.overloads(); })) {
    const nb::dict types;
    for (const auto& [name, type] : info.types) types[name.c_str()] = to_string(type);
    all.append(types);
  }
  return nb::tuple(all);
}

nb::object axes_of(const Dim3& size) {
  const std::array<std::int64_t, 3> axes{size.x, size.y, size.z};
  if (size.axes == 0) return nb::none();
  return to_tuple(Shape(std::span(axes).first(size.axes)));
}

/// Python finds an object's vectorcall function at a fixed offset, which nanobind has no way to
/// declare. Every Kernel is held by value, and none can be made from Python, so each has one there.
void enable_vectorcall(nb::handle type) {
  KernelObject::entry = call_kernel;
  const nb::object sample = nb::cast(KernelObject{});
  auto* raw = reinterpret_cast<PyTypeObject*>(type.ptr());
  raw->tp_vectorcall_offset = reinterpret_cast<char*>(&nb::inst_ptr<KernelObject>(sample)->call) -
                              reinterpret_cast<char*>(sample.ptr());
  raw->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
}

PyObject* refuse_new(PyTypeObject* /*type*/, PyObject* /*positional*/, PyObject* /*keywords*/) {
  PyErr_SetString(PyExc_TypeError, "a Kernel comes from Runtime.kernel");
  return nullptr;
}

void bind_launch(nb::module_& module) {
  nb::class_<Launch>(module, "Launch", nb::is_final(),
                     "Geometry that the caller chooses. It comes before a call's arguments.")
      .def(
          "__init__",
          [](Launch* self, nb::handle grid, nb::handle block, std::optional<std::int64_t> shared) {
            std::construct_at(self, Launch{to_axes(grid), to_axes(block), shared});
          },
          "grid"_a = nb::none(), "block"_a = nb::none(), "shared"_a = nb::none())
      .def("__repr__",
           [](const Launch& self) {
             return nb::str("Launch(grid={}, block={}, shared={})")
                 .format(axes_of(self.grid), axes_of(self.block), self.shared);
           })
      .def_prop_ro(
          "grid", [](const Launch& self) { return axes_of(self.grid); }, "In blocks.")
      .def_prop_ro(
          "block", [](const Launch& self) { return axes_of(self.block); }, "In threads.")
      .def_ro("shared", &Launch::shared, "Bytes of dynamic shared memory.");
}

}  // namespace

Callee::Callee(Kernel found)
    : kernel(std::move(found)), name(kernel.name()), names(kernel.extents()) {
  const std::vector<OverloadInfo> overloads = kernel.overloads();
  for (const auto& binding : overloads.front().types) types.push_back(binding.first);
  for (const ParameterInfo& parameter : kernel.parameters()) {
    names.push_back(parameter.name);
    if (parameter.role == Role::computed || parameter.role == Role::scratch) continue;
    const bool takes_more =
        std::any_of(parameter.types.begin(), parameter.types.end(),
                    [](Type type) { return type.lanes > 1 || type.element == Element::bytes; });
    if (parameter.role != Role::scalar || takes_more) ++arrays;
  }
}

std::string_view Callee::name_for(std::string_view keyword) const {
  const auto has = [&](std::string_view some) {
    return std::find(names.begin(), names.end(), some) != names.end();
  };
  const std::string_view bare = keyword.substr(0, keyword.size() - 1);
  return keyword.ends_with('_') && !has(keyword) && has(bare) ? bare : keyword;
}

void bind_kernel(nb::module_& module) {
  bind_launch(module);
  using Self = const KernelObject&;
  static std::array<PyType_Slot, 3> slots{{{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                           {Py_tp_new, reinterpret_cast<void*>(refuse_new)},
                                           {}}};
  nb::class_<KernelObject> type(module, "Kernel", nb::type_slots(slots.data()), nb::is_final(),
                                nb::is_weak_referenceable());
  enable_vectorcall(type);
  type.def("__repr__", [](Self self) { return "<kerndock.Kernel " + self.callee->name + ">"; })
      .def_prop_ro(
          "name", [](Self self) { return self.callee->name; }, "plugin.kernel.")
      .def_prop_ro(
          "doc",
          [](Self self) { return to_str(without_gil([&] { return self.callee->kernel.doc(); })); },
          "The manifest's doc.")
      .def_prop_ro("parameters", parameters_of, "All of them, in order.")
      .def_prop_ro("overloads", overloads_of, "For each, what the names in `types` stand for.")
      .def_prop_ro(
          "extents",
          [](Self self) {
            return nb::tuple(nb::cast(without_gil([&] { return self.callee->kernel.extents(); })));
          },
          "The extents that a call may give by keyword, though they are not parameters.")
      .def_prop_ro("__signature__",
                   [](nb::handle self) { return helper("_schema", "signature")(self); })
      .def_prop_ro("__doc__", [](nb::handle self) { return helper("_schema", "describe")(self); });
}

}  // namespace kerndock::python
