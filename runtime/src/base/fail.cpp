#include "base/fail.hpp"

namespace kerndock {

void fail_erased(Code code, fmt::string_view pattern, fmt::format_args values) {
  throw Error(code, format_erased(pattern, values));
}

}  // namespace kerndock
