#pragma once

// The three ways to call a kernel.

#include "gil.hpp"

namespace kerndock::python {

/// `Runtime.dispatch` and `Stream.dispatch`, as tables of methods.
PyMethodDef* runtime_methods();
PyMethodDef* stream_methods();

/// `Kernel.__call__`.
PyObject* call_kernel(PyObject* self, PyObject* const* values, std::size_t count,
                      PyObject* keywords) noexcept;

}  // namespace kerndock::python
