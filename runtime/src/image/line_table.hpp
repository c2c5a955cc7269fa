#pragma once

// Which line of source each instruction of a cubin came from: DWARF's .debug_line, versions 2 to 4.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "image/elf.hpp"

namespace kerndock::image {

struct SourceLine {
  std::string file;
  std::int64_t line = 0;

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

/// By a function's index in the symbol table, then by the offset from which a line holds.
using LineTable = std::map<std::size_t, std::map<std::uint64_t, SourceLine>>;

/// Empty for a cubin that was compiled without line information.
LineTable read_line_table(const Elf& cubin);

}  // namespace kerndock::image
