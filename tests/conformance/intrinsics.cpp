#include <bit>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "the maths, bit, cast and 16-bit intrinsics give CUDA's results") {
  Ints wrong_lines(64);
  Ints checked(1);
  runtime.dispatch("intrinsics", wrong_lines, checked, 0);
  std::erase(wrong_lines, 0);
  CHECK(wrong_lines == Ints{});  // Lines of tests/plugins/sdk/intrinsics.cu.
  CHECK(checked[0] > 40);
}

TEST_CASE_FIXTURE(OnDevice, "atomics lose no update when every core contends") {
  constexpr unsigned n = (1 << 20) + 1;
  std::vector<unsigned> counts(8);
  std::vector<double> sums(2);
  std::vector<Half> halves(2);
  runtime.dispatch("contend", counts, sums, halves, n);
  CHECK(counts == std::vector<unsigned>{n, -n, n - 1, n % 1000, n - 1, ~0U, n / 256 + 1,
                                        std::bit_cast<unsigned>(static_cast<float>(n))});
  CHECK(sums[0] == n * 0.5);
  CHECK(static_cast<double>(halves[0]) == 0);
  CHECK(static_cast<double>(halves[1]) == 1025);
}

}  // namespace
}  // namespace kerndock::test
