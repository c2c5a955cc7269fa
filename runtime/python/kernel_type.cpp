#include "kernel_type.hpp"

#include <structmember.h>

#include <array>
#include <cstddef>
#include <memory>

#include "convert.hpp"

namespace kerndock::python {
namespace {

vectorcallfunc kernel_entry = nullptr;

PyObject* refuse_new(PyTypeObject* /*type*/, PyObject* /*positional*/, PyObject* /*keywords*/) {
  raise_error(WrongType("a Kernel comes from Runtime.kernel"));
  return nullptr;
}

int traverse_kernel(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(KernelInstance::of(self).shared.origin().ptr());
  return 0;
}

void end_kernel(PyObject* self) {
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  std::destroy_at(&KernelInstance::of(self));
  PyObject_GC_Del(self);
  Py_DECREF(KernelInstance::type);
}

}  // namespace

KernelObject& KernelInstance::checked(nb::handle object) {
  if (!object.type().is(type)) refuse(describe(object) + " is not a Kernel");
  return of(object);
}

nb::handle make_kernel_type(vectorcallfunc call) {
  static std::array<PyMemberDef, 3> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(KernelHead, call), READONLY, nullptr},
       {"__weaklistoffset__", T_PYSSIZET, offsetof(KernelHead, weak_references), READONLY, nullptr},
       {}}};
  std::array<PyType_Slot, 6> slots{{{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                    {Py_tp_new, reinterpret_cast<void*>(refuse_new)},
                                    {Py_tp_dealloc, reinterpret_cast<void*>(end_kernel)},
                                    {Py_tp_traverse, reinterpret_cast<void*>(traverse_kernel)},
                                    {Py_tp_members, members.data()},
                                    {}}};
  PyType_Spec spec{"kerndock._native.Kernel", sizeof(KernelInstance), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
                   slots.data()};
  kernel_entry = call;
  KernelInstance::type = PyType_FromSpec(&spec);
  if (KernelInstance::type == nullptr) throw nb::python_error();
  // torch.compile reads `__call__`, and can be told something only by a Python function. Setting it
  // in the usual way would slow every call.
  const nb::object traced =
      helper("_tracing", "explain_to_dynamo")(nb::getattr(KernelInstance::type, "__call__"));
  if (PyObject_GenericSetAttr(KernelInstance::type, nb::str("__call__").ptr(), traced.ptr()) != 0) {
    throw nb::python_error();
  }
  PyType_Modified(reinterpret_cast<PyTypeObject*>(KernelInstance::type));
  return KernelInstance::type;
}

nb::object to_python(KernelObject kernel) {
  PyObject* made = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(KernelInstance::type), 0);
  if (made == nullptr) throw nb::python_error();
  reinterpret_cast<KernelHead*>(made)->call = kernel_entry;
  std::construct_at(&KernelInstance::of(made), std::move(kernel));
  return nb::steal(made);
}

}  // namespace kerndock::python
