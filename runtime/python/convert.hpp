#pragma once

// Small values, and errors, on their way between Python and C++.

#include <cstdint>
#include <string>
#include <string_view>

#include "gil.hpp"
#include "kerndock/kerndock.hpp"

namespace kerndock::python {

[[noreturn]] void refuse(const std::string& message, Code code = Code::bad_argument);
/// Sets Python's exception to a `kerndock.Error`.
void raise_error(const Error& error) noexcept;

/// Something from one of the package's Python modules: `helper("_arrays", "library_of")`.
nb::object helper(std::string_view module, const char* name);

/// Text that may hold a path, which needn't be UTF-8.
nb::str to_str(std::string_view text);
/// It lasts as long as the `str`.
std::string_view text_of(nb::handle str);
/// `a str`, `an Event`.
std::string describe(nb::handle value);

/// From an integer, or a sequence of them.
Shape to_shape(nb::handle value);
nb::tuple to_tuple(const Shape& shape);
/// The same, or from `None`.
Dim3 to_axes(nb::handle value);

/// From a manifest's spelling, or any library's dtype.
Type to_type(nb::handle dtype);

}  // namespace kerndock::python
