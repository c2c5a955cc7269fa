#pragma once

// The handlers through which XLA calls kernels, on its own threads and streams and without the GIL.

#include "gil.hpp"

namespace kerndock::python {

void bind_xla(nb::module_& module);

}  // namespace kerndock::python
