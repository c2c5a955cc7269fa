#include "convert.hpp"

#include <span>
#include <vector>

namespace kerndock::python {
namespace {

nb::handle error_class;
nb::handle wrong_type_class;

}  // namespace

void refuse(const std::string& message, Code code) { throw Error(code, message); }

void refuse_type(const char* name, nb::handle value, const char* wanted) {
  if (PyUnicode_Check(value.ptr())) text_of(value);  // It may be of the right type, but not text.
  const bool is_short = value.is_none() || PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr());
  throw WrongType(name +
                  (" is " + (is_short ? std::string(text_of(nb::repr(value))) : describe(value))) +
                  ", but must be " + wanted);
}

void keep_error_classes() {
  error_class = helper("_errors", "Error").release();
  wrong_type_class = helper("_errors", "WrongType").release();
}

void raise_error(const Error& error) noexcept {
  if (raise_interruption()) return;
  try {
    const nb::handle type =
        dynamic_cast<const WrongType*>(&error) != nullptr ? wrong_type_class : error_class;
    PyErr_SetObject(
        type.ptr(),
        type(static_cast<int>(error.code()), to_str(error.what()), to_str(error.kernel())).ptr());
  } catch (nb::python_error& other) {
    other.restore();
  }
}

nb::object helper(std::string_view module, const char* name) {
  // Looking among the modules that are loaded is many times quicker than importing.
  const std::string full_name = "kerndock." + std::string(module);
  PyObject* loaded = PyDict_GetItemString(PyImport_GetModuleDict(), full_name.c_str());
  if (loaded != nullptr && nb::hasattr(loaded, name)) return nb::getattr(loaded, name);
  return nb::module_::import_(full_name.c_str()).attr(name);
}

nb::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string_view text_of(nb::handle str) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(str.ptr(), &size);
  if (text == nullptr) {
    const nb::python_error error;
    refuse(std::string("a str is not valid text: ") + nb::str(error.value()).c_str());
  }
  return {text, static_cast<std::size_t>(size)};
}

std::string describe(nb::handle value) {
  const std::string name(text_of(nb::inst_name(value)));
  return (name.find_first_of("aeiouAEIOU") == 0 ? "an " : "a ") + name;
}

Shape to_shape(nb::handle value) {
  std::vector<std::int64_t> extents;
  const auto add = [&](nb::handle item) {
    if (try_convert(item, extents.emplace_back())) return;
    throw WrongType(std::string(text_of(nb::repr(value))) +
                    " is not an integer, or a sequence of them");
  };
  // An array with no dimensions passes for a sequence, but can't be iterated.
  if (PySequence_Check(value.ptr()) != 0 &&
      !nb::getattr(value, "ndim", nb::int_(1)).equal(nb::int_(0))) {
    for (const nb::handle item : value) add(item);
  } else {
    add(value);
  }
  return Shape(std::span<const std::int64_t>(extents));
}

nb::tuple to_tuple(const Shape& shape) {
  auto extents = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(shape.size())));
  if (!extents.is_valid()) throw nb::python_error();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    PyTuple_SetItem(extents.ptr(), static_cast<Py_ssize_t>(axis),
                    nb::int_(shape[axis]).release().ptr());
  }
  return extents;
}

Dim3 to_axes(nb::handle value) {
  const Shape axes = value.is_none() ? Shape{} : to_shape(value);
  switch (axes.size()) {
    case 0: return {};
    case 1: return {axes[0]};
    case 2: return {axes[0], axes[1]};
    case 3: return {axes[0], axes[1], axes[2]};
    default:
      refuse("a grid or a block has up to 3 axes, not " + std::to_string(axes.size()),
             Code::bad_launch);
  }
}

void* to_pointer(nb::handle integer) {
  void* pointer = PyLong_AsVoidPtr(integer.ptr());
  if (pointer == nullptr && PyErr_Occurred() != nullptr) throw nb::python_error();
  return pointer;
}

Type to_type(nb::handle dtype) { return type_named(text_of(helper("_dtypes", "spell")(dtype))); }

}  // namespace kerndock::python
