#include "ops.hpp"

#include <array>

#include "call.hpp"
#include "fast_method.hpp"
#include "kernel_type.hpp"
#include "our_stream.hpp"
#include "values.hpp"

namespace kerndock::python {
namespace {

/// A function whose first argument is a Kernel, and whose others are that op's.
template <auto Action>
PyObject* with_op(PyObject* /*module*/, PyObject* const* values, Py_ssize_t count,
                  PyObject* keywords) noexcept {
  return at_boundary([&] {
    KernelObject& kernel = KernelInstance::checked(count != 0 ? values[0] : Py_None);
    return Action(kernel.shared, kernel.current(), {{values + 1, values + count}, keywords});
  });
}

nb::tuple to_indices(std::span<const std::size_t> indices) {
  nb::list all;
  for (const std::size_t index : indices) all.append(index);
  return nb::tuple(all);
}

/// The fields of a `_sizes.Formulas`.
nb::tuple to_fields(const OpShapes& shapes) {
  nb::list terms;
  for (const OpShapes::Term& term : shapes.terms) {
    terms.append(nb::make_tuple(to_str(term.kind), term.value, to_str(term.name),
                                to_indices(term.operands)));
  }
  nb::list outputs;
  for (const OpShapes::Output& output : shapes.outputs) {
    outputs.append(nb::make_tuple(to_str(output.name), to_str(to_string(output.type)),
                                  to_indices(output.shape)));
  }
  return nb::make_tuple(terms, outputs, to_indices(shapes.conditions), shapes.may_change);
}

nb::tuple op_shapes(nb::handle given_kernel, const nb::dict& given, int gpu, bool is_exact) {
  KernelObject& kernel = KernelInstance::checked(given_kernel);
  const std::shared_ptr<const Callee> callee = kernel.current();
  Values values(kernel.shared, given.size());
  for (const auto [name, value] : given) values.add_keyword(callee.get(), text_of(name), value);
  values.leave_out_outputs(*callee);
  values.settle_all(*callee);
  return to_fields(without_gil([&] {
    return use_our_stream(kernel.shared.runtime(), kernel.shared.gpu(), gpu, [&](Stream& stream) {
      return stream.op_shapes(callee->kernel, values.arguments(), is_exact);
    });
  }));
}

}  // namespace

void bind_ops(nb::module_& module) {
  static std::array<PyMethodDef, 3> functions{
      fast_method<with_op<call_op>>("call_op", "Calls a kernel as an op, on real arrays."),
      fast_method<with_op<names_in_op>>("names_in_op", "What the schema calls each argument.")};
  if (PyModule_AddFunctions(module.ptr(), functions.data()) != 0) throw nb::python_error();
  module.def("op_shapes", op_shapes);
}

}  // namespace kerndock::python
