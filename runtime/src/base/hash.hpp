#pragma once

// SHA-256, by which content is named and checked.

#include <string>
#include <string_view>

#include "base/byte_source.hpp"

namespace kerndock {

/// SHA-256, as 64 hexadecimal digits.
std::string sha256(std::string_view bytes);
std::string sha256(const ByteSource& bytes);

}  // namespace kerndock
