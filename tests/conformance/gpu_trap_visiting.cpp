// A trap spoils the GPU for the whole process, so this file has a process to itself.

#include "conformance/other_library.hpp"
#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(WithTheirStream, "a kernel that traps on their stream is named") {
  const int delay = 200;
  const std::array arguments{detail::erase(delay)};
  runtime.dispatch_on(theirs, 0, runtime.kernel("trap"), {}, arguments);
  CHECK(try_driver("cuStreamSynchronize", theirs) != 0);
  CHECK_MENTIONS(runtime.health().problem, "other libraries' streams", ": gpu.trap.");
}

}  // namespace
}  // namespace kerndock::test
