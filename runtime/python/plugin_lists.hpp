#pragma once

// The plugins on offer, as lists of Python's `Plugin`s.

#include "objects.hpp"

namespace kerndock::python {

/// They have `Kernel`s.
nb::list plugins_of(const RuntimeObject& self);
/// Those that `Runtime(given, **settings)` would offer. They have `KernelInfo`s.
nb::list list_plugins(nb::handle given, const nb::kwargs& settings);

}  // namespace kerndock::python
