#include "values.hpp"

#include <complex>

#include "convert.hpp"

namespace kerndock::python {

Argument Values::integer(nb::handle value) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return number(small);
  if (std::uint64_t large = 0; nb::try_cast(value, large)) return number(large);
  const double vast = PyLong_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return number(vast);
}

Argument Values::convert(nb::handle value) {
  PyObject* object = value.ptr();
  if (PyBool_Check(object)) return number(object == Py_True);
  if (PyLong_Check(object)) return integer(value);
  if (value.is_none() || object == Py_Ellipsis) {
    has_none = true;
    return value.is_none() ? Argument::null() : Argument{};
  }
  const bool is_list = PyList_Check(object) || PyTuple_Check(object);
  if (std::optional<Array> array =
          read_array(is_list ? helper("_arrays", "from_list")(value) : nb::borrow(value))) {
    const Array& kept = arrays.emplace_back(std::move(*array));
    // NumPy's and ctypes' scalars look like arrays, but can't be indexed.
    if (kept.kind->by_dlpack || kept.view.layout.shape().size() != 0 ||
        PySequence_Check(object) != 0) {
      return Argument::array(kept.view);
    }
    ++numbers;
    return Argument::scalar(kept.view.type, kept.view.data);
  }
  if (PyComplex_Check(object)) {
    return number(std::complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)));
  }
  if (PyIndex_Check(object) != 0) return integer(nb::int_(value));
  if (PyNumber_Check(object) != 0) return number(static_cast<double>(nb::float_(value)));
  refuse("it is " + describe(value) + ", which is not a number, an array or None");
}

void Values::add_other(nb::handle value) {
  const auto note = [&](std::string_view message) {
    if (!problem) problem = {arguments_.size(), std::string(message)};
    arguments_.emplace_back();
  };
  try {
    arguments_.push_back(convert(value));
  } catch (const Error& error) {
    note(error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    const nb::str message(error.value());
    note(text_of(message).substr(0, text_of(message).find('\n')));
  }
}

const Argument& Values::only(nb::handle value, std::string_view subject) {
  add(value);
  if (problem) refuse(std::string(subject) + ": " + problem->message);
  return arguments_.back();
}

}  // namespace kerndock::python
