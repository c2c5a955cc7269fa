#include <fmt/format.h>

#include "base/text.hpp"

namespace kerndock {

std::string format_erased(fmt::string_view pattern, fmt::format_args values) {
  return fmt::vformat(pattern, values);
}

}  // namespace kerndock
