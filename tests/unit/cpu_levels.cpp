#include "backend/plugin_library.hpp"
#include "support/checks.hpp"

namespace kerndock::test {
namespace {

// Every other test takes the wide code, on any recent processor.
TEST_CASE("a built kernel also runs as it would on a processor without AVX2") {
  const std::vector<image::Image> images = backend::open_plugin_library(
      InputFile(KERNDOCK_TEST_PLUGINS "/test_conformance.so").private_copy());
  std::vector<unsigned> out(600);
  const unsigned* data = out.data();
  const unsigned seed = 7;
  const unsigned rounds = 1;
  const unsigned count = 599;
  const std::array<const void*, 4> arguments{&data, &seed, &rounds, &count};
  kerndock_cpu_launch launch{};
  launch.size = sizeof launch;
  launch.grid[1] = launch.grid[2] = launch.block[1] = launch.block[2] = 1;
  launch.grid[0] = 3;
  launch.block[0] = 256;
  launch.arguments = arguments.data();
  for (const image::Image& image : images) {
    if (image.kind == image::ImageKind::cpu) {
      CHECK(image.find("slow_fill")->cpu_kernel(&launch, 0, 3) == 0);
    }
  }
  std::vector<unsigned> expected(600, 7 * 1664525 + 1);
  expected.back() = 0;
  CHECK(out == expected);
}

}  // namespace
}  // namespace kerndock::test
