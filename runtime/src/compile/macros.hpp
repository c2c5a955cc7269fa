#pragma once

// The lines of the glue that make a file's constants its macros.

#include <string>

#include "compile/unit.hpp"

namespace kerndock::compile {

struct MacroLines {
  std::string before;  ///< The user's file.
  /// They fail the compile if the file has given one another value, which the schema wouldn't know.
  std::string after;
};

/// A constant that stands in an `entry` is left out if it is a template's parameter in the source,
/// which a macro would spoil. `folder` is the manifest's.
MacroLines macro_lines(const Unit& unit, const fs::path& folder);

}  // namespace kerndock::compile
