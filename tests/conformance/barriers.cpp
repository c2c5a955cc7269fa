#include <algorithm>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

TEST_CASE_FIXTURE(OnDevice, "a barrier waits for every thread that hasn't returned") {
  struct Case {
    Dim3 block;
    int first = 0;
    int last = 0;
  };
  for (const Case& test : {Case{{256}, 0, 256},
                           {{256}, 1, 256},
                           {{256}, 37, 200},
                           {{256}, 255, 256},
                           {{1}, 0, 1},
                           {{1024}, 0, 1024},
                           {{5, 3, 7}, 22, 101}}) {
    CAPTURE(test.first);
    const int blocks = 70;
    const int threads = static_cast<int>(test.block.x * test.block.y * test.block.z);
    Ints out(blocks * threads, -1);
    Ints expected = out;
    for (int block = 0; block < blocks; ++block) {
      for (int i = test.first; i < test.last; ++i) {
        expected[block * threads + i] = block * 10000 + (i + 1 == test.last ? test.first : i + 1);
      }
    }
    stream.dispatch("blocks.rotate", Launch{{blocks}, test.block}, out, test.first, test.last);
    CHECK(out == expected);
  }
}

TEST_CASE_FIXTURE(OnDevice, "a barrier counts, ands and ors its predicates") {
  for (const auto& [yes, expected] : {std::pair{0, 0}, {41, 4101}, {100, 10011}}) {
    Ints out(100);
    stream.dispatch("block_votes", out, yes);
    CHECK(out == Ints(100, expected));
  }
}

TEST_CASE_FIXTURE(OnDevice, "dynamic shared arrays are one memory, wherever they are declared") {
  for (const int n : {4, 50'000}) {
    Ints out(4);
    stream.dispatch("aliases", out, n);
    CHECK(out == Ints{n - 1, 3, 2, -3});
  }
}

TEST_CASE_FIXTURE(OnDevice, "a thread may spin on a later thread of its block") {
  Ints out(70);
  stream.dispatch("relay", out);
  Ints expected = counting(70, 1);
  std::reverse(expected.begin(), expected.end());
  CHECK(out == expected);
}

TEST_CASE_FIXTURE(OnDevice, "a block beyond the kernel's launch bounds is refused") {
  Ints out(64);
  stream.dispatch("blocks.bounded", out);
  CHECK(out == Ints(64, 1));
  Ints more(65);
  CHECK_REFUSED(stream.dispatch("blocks.bounded", more), bad_launch, "blocks.bounded",
                "has 65 threads", "limit is 64", "launch bounds");
  CHECK(more == Ints(65));
}

TEST_CASE_FIXTURE(OnDevice, "each thread keeps its local memory across a barrier") {
  Ints out(96);
  stream.dispatch("deep", out, 7);
  CHECK(out == counting(96, 4095));
}

}  // namespace
}  // namespace kerndock::test
