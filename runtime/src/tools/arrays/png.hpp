#pragma once

// PNG files, by libpng.

#include <string>
#include <string_view>

#include "tools/arrays/picture.hpp"

namespace kerndock::tools {

inline bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

/// A palette, a transparent colour, and grey of fewer than 8 bits are expanded. No gamma or colour
/// profile is applied.
Picture parse_png(std::string_view bytes, Reading reading = Reading::all);

/// Its `white` is 255 or 65535.
std::string to_png(const Picture& picture);

}  // namespace kerndock::tools
