#pragma once

// A search's options from Python, and its report for it.

#include "convert.hpp"
#include "kerndock/tuning.hpp"

namespace kerndock::python {

bool is_tune_options(nb::handle value);
/// Its `progress` refers to `options`, and takes the GIL.
TuneOptions to_tune_options(nb::handle options);
nb::object to_tune_report(const TuneReport& report);

}  // namespace kerndock::python
