#pragma once

// Netpbm's binary files: PGM for grey, and PPM for colour.

#include <string>
#include <string_view>

#include "tools/arrays/picture.hpp"

namespace kerndock::tools {

/// Whether it starts as a binary PGM or PPM does, and not as a table with a column called P5.
bool is_pnm(std::string_view start);

Picture parse_pnm(std::string_view bytes, Reading reading = Reading::all);

/// It has no alpha.
std::string to_pnm(const Picture& picture);

}  // namespace kerndock::tools
