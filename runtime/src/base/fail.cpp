#include "base/fail.hpp"

namespace kerndock {

void fail_erased(Code code, fmt::string_view pattern, fmt::format_args values) {
  throw Error(code, format_erased(pattern, values));
}

void fail_again(const Error& error, std::string_view subject) {
  throw Error(error.code(), text("{}: {}", subject, error.what()), error.kernel());
}

}  // namespace kerndock
