// The one copy of fmt's formatting code, so that other files need only its declarations.

#include <fmt/format.h>

#include "base/text.hpp"

namespace kerndock {

std::string format_erased(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

}  // namespace kerndock
