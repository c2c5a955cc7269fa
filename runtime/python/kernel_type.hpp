#pragma once

// The type of Python's Kernel. It is not one of nanobind's, which has no way to say that objects
// are called by vectorcall.

#include "objects.hpp"

namespace kerndock::python {

struct KernelHead {
  PyObject base{};
  vectorcallfunc call = nullptr;
  PyObject* weak_references = nullptr;
};

/// A Kernel, as Python lays it out.
struct KernelInstance : KernelHead {
  static inline PyObject* type = nullptr;

  /// `object` must be a Kernel.
  static KernelObject& of(nb::handle object) {
    return static_cast<KernelInstance*>(reinterpret_cast<KernelHead*>(object.ptr()))->kernel;
  }

  /// The same, for anything.
  static KernelObject& checked(nb::handle object);

  KernelObject kernel;
};

/// Makes `KernelInstance::type`, whose objects Python calls through `call`.
nb::handle make_kernel_type(vectorcallfunc call);

nb::object to_python(KernelObject kernel);

}  // namespace kerndock::python
