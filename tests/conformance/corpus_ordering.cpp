// Scans, sorts, histograms, compaction and permutations.

#include <array>
#include <climits>
#include <cstdint>
#include <iterator>
#include <utility>

#include "conformance/corpus.hpp"

namespace kerndock::test {
namespace {

constexpr std::array lengths{0, 1, 31, 33, 256, 1009};

TEST_CASE_FIXTURE(WithInputs, "a Hillis-Steele scan gives inclusive sums in a block of any size") {
  for (const int n : lengths) {
    CAPTURE(n);
    const Floats x = reals(n);
    Doubles expected = widen(x);
    std::inclusive_scan(expected.begin(), expected.end(), expected.begin());
    Floats sums(n);
    runtime.dispatch("corpus.scan_hillis_steele", x, sums);
    check_close(sums, expected, 1e-4);
  }
}

TEST_CASE_FIXTURE(WithInputs, "two levels of Blelloch scans give exclusive sums across blocks") {
  for (const int n : {1, 33, 256, 257, 4099}) {
    CAPTURE(n);
    const Unsigneds x = integers<unsigned>(n, 0, 1000);
    const auto sums = stream.allocate<unsigned>(n);
    const auto totals = stream.allocate<unsigned>(ceil_div(n, 256));
    const auto offsets = stream.allocate<unsigned>(totals.size());
    const auto total = stream.allocate<unsigned>(1);
    stream.dispatch("corpus.scan_blelloch", stream.upload(x), sums, totals);
    stream.dispatch("corpus.scan_blelloch", totals, offsets, total);
    stream.dispatch("corpus.add_offsets", sums, offsets);

    Unsigneds expected(n);
    std::exclusive_scan(x.begin(), x.end(), expected.begin(), 0U);
    CHECK(stream.download(sums) == expected);
    CHECK(stream.download(total)[0] == sum_of<unsigned>(x));
  }
}

TEST_CASE_FIXTURE(WithInputs, "a shuffle scan carries its total along an array") {
  for (const int n : lengths) {
    CAPTURE(n);
    const Ints x = integers(n, -1000, 1000);
    Ints expected(n);
    std::inclusive_scan(x.begin(), x.end(), expected.begin());
    Ints sums(n);
    runtime.dispatch("corpus.scan_shuffle", x, sums);
    CHECK(sums == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "cg::inclusive_scan sums along rows in tiles of 16") {
  for (const auto& [rows, cols] : {std::pair{1, 1}, {3, 16}, {7, 53}}) {
    const Ints x = integers(rows * cols, -1000, 1000);
    Ints expected = x;
    for (const auto row : chunks(expected, cols)) {
      std::inclusive_scan(row.begin(), row.end(), row.begin());
    }
    Ints sums(x.size());
    runtime.dispatch("corpus.row_cumsum", x, sums, rows, cols);
    CHECK(sums == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a bitonic network sorts rows as std::stable_sort does") {
  for (const int cols : {1, 2, 33, 257, 512}) {
    CAPTURE(cols);
    const Ints few = integers(3 * cols, -50, 50);
    Floats keys(few.begin(), few.end());
    Floats expected_keys;
    Ints expected_order;
    for (const auto row : chunks(keys, cols)) {
      Ints from = counting<int>(cols);
      std::stable_sort(from.begin(), from.end(), [&](int a, int b) { return row[a] < row[b]; });
      for (const int i : from) {
        expected_keys.push_back(row[i]);
        expected_order.push_back(i);
      }
    }
    Ints order(keys.size());
    runtime.dispatch("corpus.sort_bitonic", keys, order, cols);
    CHECK(keys == expected_keys);
    CHECK(order == expected_order);
  }
}

TEST_CASE_FIXTURE(WithInputs, "an odd-even sort goes on while __syncthreads_or sees a swap") {
  for (const int n : {0, 1, 2, 31, 66, 401}) {
    CAPTURE(n);
    Ints data = integers(n, -1000, 1000);
    Ints expected = data;
    std::sort(expected.begin(), expected.end());
    runtime.dispatch("corpus.sort_odd_even", data);
    CHECK(data == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "radix splits by ballot sort each block stably by its low bits") {
  for (const auto& [n, bits] : {std::pair{0, 8}, {1, 32}, {33, 1}, {256, 5}, {601, 32}}) {
    const Unsigneds keys = integers<unsigned>(n, 0, UINT_MAX);
    const unsigned mask = UINT_MAX >> (32 - bits);
    Unsigneds expected = keys;
    for (const auto tile : chunks(expected, 256)) {
      std::stable_sort(tile.begin(), tile.end(),
                       [&](unsigned a, unsigned b) { return (a & mask) < (b & mask); });
    }
    Unsigneds sorted(n);
    runtime.dispatch("corpus.sort_radix", keys, sorted, bits);
    CHECK(sorted == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "butterfly shuffles sort each warp's elements") {
  for (const int n : lengths) {
    CAPTURE(n);
    Ints data = integers(n, -1000, 1000);
    Ints expected = data;
    for (const auto warp : chunks(expected, 32)) std::sort(warp.begin(), warp.end());
    runtime.dispatch("corpus.sort_warp", data);
    CHECK(data == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "atomics on shared memory count every byte") {
  for (const auto& [n, highest] : {std::pair{0, 255}, {1, 255}, {1009, 2}, {20011, 255}}) {
    const auto bytes = integers<std::uint8_t>(n, 0, highest);
    Unsigneds expected(256);
    for (const std::uint8_t byte : bytes) ++expected[byte];
    Unsigneds bins(256, 7);
    runtime.dispatch("corpus.histogram_shared", bytes, bins);
    CHECK(bins == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "__match_any_sync lets one lane count for all with its label") {
  for (const auto& [n, classes] : {std::pair{0, 3}, {31, 1}, {33, 5}, {1009, 7}, {1009, 300}}) {
    const Ints labels = integers(n, 0, classes - 1);
    Ints expected(classes);
    for (const int label : labels) ++expected[label];
    Ints counts(classes, 7);
    runtime.dispatch("corpus.histogram_match", labels, counts);
    CHECK(counts == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "one dynamic allocation holds arrays of three types") {
  // The last needs more than the 48 KiB that a kernel has without opting in.
  for (const auto& [n, classes] : {std::pair{0, 2}, {33, 1}, {2003, 7}, {2003, 4001}}) {
    const Ints labels = integers(n, 0, classes - 1);
    const Floats x = reals(n);
    Ints expected_counts(classes);
    Doubles expected_sums(classes);
    Floats expected_peaks(classes);
    for (int i = 0; i < n; ++i) {
      ++expected_counts[labels[i]];
      expected_sums[labels[i]] += x[i];
      expected_peaks[labels[i]] = std::max(expected_peaks[labels[i]], std::abs(x[i]));
    }
    Ints counts(classes);
    Doubles sums(classes);
    Floats peaks(classes);
    runtime.dispatch("corpus.class_statistics", labels, x, counts, sums, peaks);
    CHECK(counts == expected_counts);
    check_close(sums, expected_sums, 1e-12);
    CHECK(peaks == expected_peaks);
  }
}

/// The first `count` of `values`, sorted.
template <class T>
std::vector<T> sorted_front(std::vector<T> values, int count) {
  values.resize(count);
  std::sort(values.begin(), values.end());
  return values;
}

TEST_CASE_FIXTURE(WithInputs, "the lanes in __activemask share an atomic, and each gets a slot") {
  for (const int n : lengths) {
    CAPTURE(n);
    const Floats x = reals(n);
    Floats expected;
    std::copy_if(x.begin(), x.end(), std::back_inserter(expected), [](float v) { return v > 0; });
    std::sort(expected.begin(), expected.end());
    Floats kept(n);
    Ints count{-1};
    runtime.dispatch("corpus.keep_positive", x, kept, count);
    CHECK(sorted_front(kept, count[0]) == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "coalesced threads share an atomic, and each gets a slot") {
  for (const int n : lengths) {
    CAPTURE(n);
    const Ints x = integers(n, 0, 1000);
    Ints expected = counting<int>(n);
    std::erase_if(expected, [&](int i) { return x[i] % 2 == 0; });
    Ints found(n);
    Ints count{-1};
    runtime.dispatch("corpus.find_odd", x, found, count);
    CHECK(sorted_front(found, count[0]) == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a barrier doesn't wait for threads that have returned") {
  for (const int n : lengths) {
    CAPTURE(n);
    Ints data = counting<int>(n);
    Ints expected = data;
    for (const auto chunk : chunks(expected, 100)) std::reverse(chunk.begin(), chunk.end());
    runtime.dispatch("corpus.reverse_chunks", data);
    CHECK(data == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a 64-bit shuffle doesn't wait for lanes that have returned") {
  for (const int n : lengths) {
    CAPTURE(n);
    auto x = integers<std::int64_t>(n, -1000000, 1000000);
    for (std::int64_t& value : x) value *= 1000000007;
    std::vector<std::int64_t> expected(n);
    std::adjacent_difference(x.begin(), x.end(), expected.begin());
    std::vector<std::int64_t> delta(n);
    runtime.dispatch("corpus.delta_encode", x, delta);
    CHECK(delta == expected);
  }
}

}  // namespace
}  // namespace kerndock::test
