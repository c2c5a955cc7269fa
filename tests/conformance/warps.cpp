// The expected values follow the CUDA programming guide's definitions, lane by lane.

#include <algorithm>
#include <climits>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

using Words = std::vector<unsigned>;

/// Lays out the column that `of_thread` gives for each thread.
template <class Column>
Words table_of(int threads, const Column& of_thread) {
  Words table(threads * of_thread(0).size());
  for (int thread = 0; thread < threads; ++thread) {
    std::size_t at = thread;
    for (const auto value : of_thread(thread)) table[std::exchange(at, at + threads)] = value;
  }
  return table;
}

TEST_CASE_FIXTURE(OnDevice, "shuffles stay within their width") {
  for (const int width : {1, 2, 8, 32}) {
    for (const int operand : {0, 1, 5, 8, 31}) {
      CAPTURE(width);
      CAPTURE(operand);
      Words out(7 * 64);
      stream.dispatch("shuffles", out, operand, width);
      CHECK(out == table_of(64, [&](int self) {
              const int first = self / width * width;
              const int flipped = (self ^ operand) < first + width ? self ^ operand : self;
              return Ints{first + operand % width,
                          self - operand >= first ? self - operand : self,
                          self + operand < first + width ? self + operand : self,
                          flipped,
                          flipped,
                          flipped,
                          flipped};
            }));
    }
  }
}

/// What a lane should see, among the lanes of its warp that are in `mask`.
Words expected_among(unsigned mask, int self, const Ints& values) {
  Words seen{0, 0, 1, 0, 1, 0, INT_MAX, 0, 0};
  for (int other = self / 32 * 32; other / 32 == self / 32 && other < std::ssize(values); ++other) {
    const unsigned bit = 1U << other % 32;
    if ((mask & bit) == 0) continue;
    const int value = values[other];
    seen[0] |= value > 0 ? bit : 0;
    seen[1] |= value > 3 ? 1 : 0;
    seen[2] &= value > -4 ? 1 : 0;
    seen[3] |= value == values[self] ? bit : 0;
    seen[4] &= value / 4 == values[self] / 4 ? 1 : 0;
    seen[5] += value;
    seen[6] = std::min(static_cast<int>(seen[6]), value);
    seen[7] = std::max(seen[7], static_cast<unsigned>(value));
    seen[8] ^= value;
  }
  return seen;
}

TEST_CASE_FIXTURE(OnDevice, "votes, matches and reductions take the lanes that are in the mask") {
  Ints values(77);  // The last warp is partial.
  for (int i = 0; i < 77; ++i) values[i] = i * 7 % 9 - 4;
  for (const unsigned mask : {0xffffffffU, 0x0000ffffU, 0x80421a01U, 0x2U}) {
    for (const bool others_return : {false, true}) {
      CAPTURE(mask);
      CAPTURE(others_return);
      Words out(9 * values.size());
      stream.dispatch("masked", out, values, mask, others_return);
      CHECK(out == table_of(77, [&](int self) {
              if ((mask >> self % 32 & 1) != 0) return expected_among(mask, self, values);
              return others_return ? Words(9) : expected_among(~mask, self, values);
            }));
    }
  }
}

// CUDA leaves it undefined, but many reductions count on it.
TEST_CASE_FIXTURE(OnDevice, "a shuffle from a lane that isn't there gives 0, as on an H100") {
  Words out(6);
  stream.dispatch("from_absent_lanes", out);
  CHECK(out == Words{5, 6, 0, 0, 0, 0});
}

TEST_CASE_FIXTURE(OnDevice, "the active lanes of one branch are not those of another") {
  Words out(90);
  Words counters(2);
  stream.dispatch("tickets", out, counters);
  CHECK(counters == Words{30, 60});
  std::array<Words, 2> taken;
  for (std::size_t i = 0; i < out.size(); ++i) taken[i % 3 == 0 ? 0 : 1].push_back(out[i]);
  for (Words& tickets : taken) {
    std::sort(tickets.begin(), tickets.end());
    CHECK(tickets == counting<unsigned>(tickets.size()));
  }
}

TEST_CASE_FIXTURE(OnDevice, "cooperative groups rank, shuffle, reduce and scan within tiles") {
  Words out(8 * 64);
  stream.dispatch("tiles", out);
  CHECK(out == table_of(64, [](int self) {
          const int rank = self % 8;
          const int first = self - rank;
          return Ints{400 + self % 32 / 8 * 10 + rank,
                      first + 5,
                      rank < 5 ? self + 3 : self,
                      0b10101010,
                      first + 7,
                      rank * first + rank * (rank - 1) / 2,
                      8 * (self / 32 * 32 + self % 4) + 112,
                      40 + self % 4};
        }));
}

TEST_CASE_FIXTURE(OnDevice, "a warp keeps step through volatile memory") {
  Words out(64);
  stream.dispatch("scan_in_step", out);
  CHECK(out == table_of(64, [](int self) { return Ints{(self % 32 + 1) * (self % 32 + 2) / 2}; }));
  if (runtime.device() != "cpu") return;  // A GPU may let lanes that have parted stay apart.
  stream.dispatch("loops_in_step", out);
  CHECK(out == table_of(32, [](int self) { return Ints{self + 1, 32 * 33 / 2}; }));
}

}  // namespace
}  // namespace kerndock::test
