#pragma once

// What the package's ops are made of: a call that takes only inputs, and what it would return.

#include "gil.hpp"

namespace kerndock::python {

void bind_ops(nb::module_& module);

}  // namespace kerndock::python
