#pragma once

// Between the package's `Config`, which is a dataclass, and C++'s.

#include "gil.hpp"
#include "kerndock/config.hpp"

namespace kerndock::python {

/// Throws if a field has a value of the wrong kind, and names it.
Config to_config(nb::handle config);
/// The fields by name, less the log's sink.
nb::dict fields_of(const Config& config);

}  // namespace kerndock::python
