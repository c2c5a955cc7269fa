#pragma once

// Methods in Python's own calling convention, where a binding's would cost more than their work.

#include <exception>
#include <new>

#include "convert.hpp"

namespace kerndock::python {

/// Turns what `action` throws into Python's exception.
template <class Call>
PyObject* at_boundary(const Call& action) noexcept {
  try {
    return action().release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    raise_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

/// An entry for `Py_tp_methods`. `Function` takes the object, the values, how many of those are
/// positional, and a tuple of the others' keywords or null.
template <auto Function>
PyMethodDef fast_method(const char* name, const char* doc) {
  // By way of a function type with no parameters, which the compiler takes for a deliberate cast.
  const auto function = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Function));
  return {name, function, METH_FASTCALL | METH_KEYWORDS, doc};
}

}  // namespace kerndock::python
