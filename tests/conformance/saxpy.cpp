#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "saxpy runs by name on host data") {
  Floats x{1, 2, 3};
  Floats y{10, 20, 30};
  Floats out(3);
  runtime.dispatch("saxpy", 2.0F, x, y, out);
  CHECK(out == Floats{12, 24, 36});
  runtime.dispatch("blas.saxpy", 1, x, y, y);
  CHECK(y == Floats{11, 22, 33});
}

TEST_CASE_FIXTURE(OnDevice, "saxpy runs by name and by handle on device data") {
  const Buffer<float> x = stream.upload(Floats{1, 2, 3});
  const Buffer<float> y = stream.upload(Floats{10, 20, 30});
  const Buffer<float> out = stream.allocate<float>(3);
  stream.dispatch("saxpy", 2.0F, x, y, out);
  CHECK(stream.download(out) == Floats{12, 24, 36});
  stream.dispatch(runtime.kernel("blas.saxpy"), Launch{.block = {64}}, 3.0F, x, y, out, 2);
  CHECK(stream.download(out) == Floats{13, 26, 36});
}

TEST_CASE_FIXTURE(OnDevice, "host and device data mix in one call") {
  Floats out(3);
  runtime.dispatch("saxpy", 2, stream.upload(Floats{1, 2, 3}), Floats{10, 20, 30}, out);
  CHECK(out == Floats{12, 24, 36});
}

TEST_CASE_FIXTURE(OnDevice, "saxpy is right for any length, alignment and block") {
  constexpr std::size_t room = 5000;
  const Buffer<float> x = stream.upload(counting<float>(room));
  const Buffer<float> y = stream.upload(counting<float>(room, 100));
  for (const Dim3 block : {Dim3{1}, Dim3{33}, Dim3{256}, Dim3{1024}, Dim3{8, 4, 2}}) {
    for (const std::size_t n : {1, 2, 3, 4, 5, 131, 1023, 1024, 1025, 4099}) {
      for (const std::size_t shift : {0, 1, 2, 3, 4}) {
        const Buffer<float> out = stream.upload(Floats(room, -1));
        const std::size_t x_shift = shift * (n % 2);
        stream.dispatch("saxpy", Launch{.block = block}, 2, x.slice(x_shift, n), y.slice(0, n),
                        out.slice(shift, n));
        Floats expected(room, -1);
        for (std::size_t i = 0; i < n; ++i) {
          expected[shift + i] = static_cast<float>(2 * (i + x_shift) + 100 + i);
        }
        REQUIRE(stream.download(out) == expected);
      }
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "saxpy in place adds once, whatever the block's shape") {
  Floats y(1000, 1);
  runtime.dispatch("saxpy", Launch{.block = {16, 16}}, 1, Floats(1000, 1), y, y);
  CHECK(y == Floats(1000, 2));
}

}  // namespace
}  // namespace kerndock::test
