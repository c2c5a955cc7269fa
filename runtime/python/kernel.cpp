// Python's Kernel and Launch.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <array>

#include "convert.hpp"
#include "describe.hpp"
#include "dispatch.hpp"
#include "kernel_type.hpp"
#include "objects.hpp"

namespace kerndock::python {
namespace {

using namespace nb::literals;

nb::object axes_of(const Dim3& size) {
  const std::array<std::int64_t, 3> axes{size.x, size.y, size.z};
  if (size.axes == 0) return nb::none();
  return to_tuple(Shape(std::span(axes).first(size.axes)));
}

/// For the same kernel as `model`, or an instance of that.
std::shared_ptr<const Callee> callee_like(const Callee& model, const Kernel& kernel,
                                          const SharedRuntime& shared) {
  const std::shared_ptr<Callee> made = Callee::make(kernel, shared.generation());
  made->looked_up = model.looked_up;
  made->source = model.source;
  return made;
}

nb::object instance_of(nb::handle self) {
  const KernelObject model = KernelInstance::checked(self);
  const Kernel instance = without_gil([&] { return model.callee->kernel.instance(); });
  return to_python({model.shared, callee_like(*model.callee, instance, model.shared), true});
}

nb::object backward_of(const KernelObject& forward) {
  const std::shared_ptr<const Callee> callee = forward.callee;
  const Kernel backward = without_gil([&] { return callee->kernel.backward(); });
  if (!backward) return nb::none();
  return to_python({forward.shared, callee_like(*callee, backward, forward.shared)});
}

/// Whether the name that it was looked up by now leads to another kernel, or to none.
bool is_displaced(const KernelObject& self) try {
  const Kernel kernel = self.callee->looked_up;
  return without_gil([&] { return self.shared.runtime().kernel(kernel.name()) != kernel; });
} catch (const Error& error) {
  if (error.code() != Code::not_found) throw;
  return true;
}

nb::dict gradients_of(const KernelInfo& kernel) {
  nb::dict all;
  for (const auto& [buffer, parameter] : kernel.backward.gradients) {
    all[to_str(buffer)] = to_str(parameter);
  }
  return all;
}

template <class Read>
void add_property(const char* name, Read read, const char* doc = "") {
  const nb::object getter =
      nb::cpp_function([read](nb::handle self) { return read(KernelInstance::checked(self)); });
  nb::setattr(
      KernelInstance::type, name,
      nb::module_::import_("builtins").attr("property")(getter, nb::none(), nb::none(), doc));
}

/// A property that `read` makes of what the manifest now says.
template <class Read>
void add_fact(const char* name, Read read, const char* doc) {
  const auto from_info = [read](const KernelObject& self) {
    const std::shared_ptr<const Callee> callee = self.callee;
    return read(without_gil([&] { return callee->kernel.info(); }));
  };
  add_property(name, from_info, doc);
}

template <class Method>
void add_method(const char* name, const Method& method, const char* doc = "") {
  nb::setattr(KernelInstance::type, name,
              nb::cpp_function(method, nb::name(name), nb::is_method(), doc));
}

void bind_launch(nb::module_& module) {
  nb::class_<Launch>(module, "Launch", nb::is_final(),
                     "Geometry that the caller chooses. It comes before a call's arguments.")
      .def(
          "__init__",
          [](Launch* self, nb::handle grid, nb::handle block, nb::handle shared) {
            Launch launch{to_axes(grid), to_axes(block)};
            if (!shared.is_none()) {
              launch.shared = as<std::int64_t>(shared, "Launch: shared", "an integer or None");
            }
            std::construct_at(self, launch);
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

void KernelObject::renew() {
  const std::shared_ptr<const Callee> old = callee;
  callee = callee_like(*old, old->kernel, shared);
}

void bind_kernel(nb::module_& module) {
  bind_launch(module);
  using Self = const KernelObject&;
  module.attr("Kernel") = make_kernel_type(call_kernel);
  add_method("__repr__", [](nb::handle self) {
    Self kernel = KernelInstance::checked(self);
    return "<kerndock.Kernel " + kernel.callee->name +
           (kernel.is_instance ? ", an instance>" : ">");
  });
  add_property(
      "name", [](Self self) { return self.callee->name; }, "plugin.kernel.");
  add_method("instance", instance_of,
             "The same kernel with state of its own, which starts afresh.");
  add_method("_is_same", [](nb::handle self, nb::handle other) {
    return KernelInstance::checked(self).callee->kernel ==
           KernelInstance::checked(other).callee->kernel;
  });
  using Info = const KernelInfo&;
  add_fact(
      "doc", [](Info info) { return to_str(info.doc); }, "The manifest's doc.");
  add_fact("parameters", parameters_of, "All of them, in order.");
  add_fact("overloads", overloads_of, "For each, what the names in `types` stand for.");
  add_fact(
      "extents", [](Info info) { return to_strs(info.extents); },
      "The extents that a call may give by keyword, though they are not parameters.");
  add_fact(
      "implements", [](Info info) { return to_strs(info.implements); },
      "The interfaces that it claims.");
  add_fact(
      "meta", [](Info info) { return to_plain(info.meta); }, "The manifest's meta.");
  add_fact(
      "args", [](Info info) { return to_plain(info.args); },
      "The manifest's args. Each of `parameters` has its own part too.");
  add_fact(
      "steps", [](Info info) { return to_strs(info.steps); },
      "Its steps, if it is made of other kernels.");
  add_fact("backward", backward_name_of, "The bare name of its gradient's kernel, or None.");
  add_fact(
      "saved", [](Info info) { return to_strs(info.backward.saved); },
      "The outputs that an op keeps for its backward, and doesn't return.");
  add_fact("constants", constants_of, "The values that each may have. The first is the default.");
  add_fact("_gradients", gradients_of, "");
  add_fact(
      "_size_rules", [](Info info) { return to_str(info.size_rules); }, "");
  add_property("_backward", backward_of);
  add_property("_device", [](Self self) { return self.shared.runtime().device(); });
  add_property(
      "has_state",
      [](Self self) { return without_gil([&] { return self.callee->kernel.has_state(); }); },
      "Whether it or one of its steps has a state parameter.");
  add_property("_is_displaced", is_displaced);
  add_property("_is_instance", [](Self self) { return self.is_instance; });
  add_property("_was_called", [](Self self) { return self.was_called; });
  add_property("_origin", [](Self self) { return nb::borrow(self.shared.origin()); });
  add_property("_source", [](Self self) { return self.callee->source; });
  add_property("__signature__",
               [](Self self) { return helper("_schema", "signature")(to_python(self)); });
  add_property("__doc__", [](Self self) { return helper("_schema", "describe")(to_python(self)); });
}

}  // namespace kerndock::python
