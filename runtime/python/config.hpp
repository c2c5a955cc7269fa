#pragma once

// Between the package's `Config`, which is a dataclass, and C++'s.

#include "gil.hpp"
#include "kerndock/config.hpp"

namespace kerndock::python {

/// That of an `_origin.Origin`, whose sink it writes to for as long as that lives. Throws if a
/// field has a value of the wrong kind, and names it.
Config to_config(nb::handle origin);
/// Those of the packages that offer it plugins. Unless `afresh`, an earlier search may answer.
std::vector<std::filesystem::path> installed_folders(nb::handle origin, bool afresh);
/// The fields by name, less the log's sink.
nb::dict fields_of(const Config& config);

}  // namespace kerndock::python
