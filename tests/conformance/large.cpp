#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "a kernel with a u64 count covers 2^31 + 5 elements") {
  constexpr std::size_t n = (std::size_t{1} << 31) + 5;
  const Buffer<std::uint8_t> bytes = stream.allocate<std::uint8_t>(n + 1);
  stream.upload(std::vector<std::uint8_t>{255}, bytes.slice(n, 1));
  stream.dispatch("fill_bytes", bytes.slice(0, n));
  for (const std::size_t i : {std::size_t{0}, n / 2, n - 7, n - 6, n - 5, n - 1}) {
    CHECK(stream.download(bytes.slice(i, 1))[0] == i % 251);
  }
  CHECK(stream.download(bytes.slice(n, 1))[0] == 255);
}

}  // namespace
}  // namespace kerndock::test
