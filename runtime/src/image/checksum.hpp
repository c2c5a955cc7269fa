#pragma once

// The checksum at the end of a built plugin, which keeps a damaged one away from the loader.

#include <string>
#include <string_view>

#include "base/byte_source.hpp"

namespace kerndock::image {

/// `library` with a checksum after it, in place of any that it had.
std::string with_checksum(std::string_view library);

/// Throws if `library` ends in a checksum that is not its own. It may have none: `strip` drops it.
/// A run path that was shortened or removed in place, as `cmake --install` does, is no change.
void verify_checksum(const ByteSource& library);

}  // namespace kerndock::image
