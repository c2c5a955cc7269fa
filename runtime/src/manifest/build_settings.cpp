#include "manifest/build_settings.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"

namespace kerndock::manifest {

void check_define(std::string_view define) {
  const bool stays_on_its_line = define.find_first_of("\r\n") == std::string_view::npos &&
                                 !trim(define).ends_with('\\') &&
                                 define.find("/*") == std::string_view::npos;
  if (!is_identifier(define.substr(0, define.find_first_of("=("))) || !stays_on_its_line) {
    fail(Code::bad_manifest, "the define '{}' must be NAME or NAME=VALUE, on one line", define);
  }
}

}  // namespace kerndock::manifest
