// What stands in for png.cpp in a build that found no libpng.

#include "base/fail.hpp"
#include "tools/arrays/png.hpp"

namespace kerndock::tools {
namespace {

[[noreturn]] void refuse_for_want_of_libpng() {
  fail(Code::unsupported,
       "this build of Kerndock has no libpng; build it again with that (libpng-dev), or use PGM or "
       "PPM");
}

}  // namespace

Picture parse_png(std::string_view /*bytes*/, Reading /*reading*/) { refuse_for_want_of_libpng(); }

std::string to_png(const Picture& /*picture*/) { refuse_for_want_of_libpng(); }

}  // namespace kerndock::tools
