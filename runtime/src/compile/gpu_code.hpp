#pragma once

#include <string>
#include <vector>

#include "compile/description.hpp"
#include "compile/workspace.hpp"
#include "image/target.hpp"

namespace kerndock {

/// One unit, compiled for one architecture.
struct GpuCode {
  Target target;
  std::string ptx;
  std::string cubin;
  std::vector<Symbol> symbols;
  std::string warnings;  ///< The compiler's.
};

/// Throws `build_failed` if nvcc refuses the source, and `bad_manifest` if the schema disagrees.
GpuCode compile_with_nvcc(const Unit& unit, Target target, const fs::path& nvcc,
                          Workspace& workspace);

/// The first half of that, which checks nothing: it gives only the PTX and the warnings.
GpuCode compile_to_ptx(const Unit& unit, Target target, const fs::path& nvcc, Workspace& workspace);

/// The record of each entry, from the PTX that the unit's glue became.
std::vector<Record> read_records(const Unit& unit, std::string_view ptx);

/// Checks each entry against its record, and finds the name that the driver will know it by.
std::vector<Symbol> read_symbols(const Unit& unit, std::string_view ptx);

/// The manifest's flags, with a C++ standard first if they name none.
Command device_flags(const Manifest& manifest);

}  // namespace kerndock
