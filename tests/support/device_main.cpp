// The `main` of tests that run on the device in KERNDOCK_DEVICE. Where that is a GPU and there is
// none, they are reported as skipped, unless KERNDOCK_REQUIRE_GPU=1 makes that a failure.

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "kerndock/kerndock.hpp"

int main(int count, char** words) {
  constexpr int skipped = 77;
  // It also keeps the GPU's context alive from one test to the next, which saves starting it again.
  std::optional<kerndock::Runtime> runtime;
  try {
    runtime.emplace();
  } catch (const kerndock::Error& error) {
    const char* required = std::getenv("KERNDOCK_REQUIRE_GPU");
    const bool may_skip = error.code() == kerndock::Code::no_device &&
                          (required == nullptr || std::string_view(required) != "1");
    std::printf("%s: %s\n", may_skip ? "skipped" : "failed", error.what());
    return may_skip ? skipped : EXIT_FAILURE;
  }
  return doctest::Context(count, words).run();
}
