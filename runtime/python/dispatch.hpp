#pragma once

// The three ways to call a kernel, and the two to ask for its outputs.

#include "gil.hpp"

namespace kerndock::python {

/// The `dispatch` and `outputs` of `Runtime` and of `Stream`, as tables of methods.
PyMethodDef* runtime_methods();
PyMethodDef* stream_methods();

/// `Kernel.__call__`.
PyObject* call_kernel(PyObject* self, PyObject* const* values, std::size_t count,
                      PyObject* keywords) noexcept;

}  // namespace kerndock::python
