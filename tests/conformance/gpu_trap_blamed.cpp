// A trap spoils the GPU for the whole process, so this file has a process to itself.

#include <cstdlib>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("with KERNDOCK_SYNC=1, the dispatch that traps is the one that throws") {
  ::setenv("KERNDOCK_SYNC", "1", 1);
  OnDevice device;
  const Buffer<float> x = device.stream.upload(Floats{1});
  device.stream.dispatch("saxpy", 1, x, x, x);
  CHECK_REFUSED(device.stream.dispatch("trap", 200), device_fault,
                "gpu.trap, in this runtime's dispatch number 2", "In flight: gpu.trap.");
  CHECK_FALSE(
      contains(error_of([&] { device.stream.dispatch("saxpy", 1, x, x, x); }).what(), "saxpy"));
}

}  // namespace
}  // namespace kerndock::test
