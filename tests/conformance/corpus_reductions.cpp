#include <array>
#include <climits>
#include <cstdint>
#include <utility>

#include "conformance/corpus.hpp"

namespace kerndock::test {
namespace {

constexpr std::array sizes{0, 1, 31, 33, 256, 1009, 4099};
constexpr std::array<std::pair<int, int>, 5> matrices{
    {{1, 1}, {3, 31}, {9, 33}, {2, 64}, {13, 211}}};

TEST_CASE_FIXTURE(WithInputs, "a tree in dynamic shared memory sums each block, in any type") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Ints whole = integers(n, -1000, 1000);
    Ints whole_sums(ceil_div(n, 256));
    runtime.dispatch("corpus.reduce_tree", whole, whole_sums);
    CHECK(whole_sums == chunk_sums<int>(whole, 256));

    const Floats singles = reals(n);
    Floats single_sums(ceil_div(n, 1024));
    runtime.dispatch("corpus.reduce_tree", Launch{.block = {1024}}, singles, single_sums);
    check_close(single_sums, chunk_sums<double>(singles, 1024), 1e-4);

    const Doubles doubles = reals<double>(n);
    Doubles double_sums(ceil_div(n, 16));
    runtime.dispatch("corpus.reduce_tree", Launch{.block = {16}}, doubles, double_sums);
    check_close(double_sums, chunk_sums<double>(doubles, 16), 1e-12);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a warp keeps in step through a volatile pointer, with no barrier") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Ints x = integers(n, -1000, 1000);
    Ints sums(ceil_div(n, 512));
    runtime.dispatch("corpus.reduce_volatile", x, sums);
    CHECK(sums == chunk_sums<int>(x, 512));
  }
}

TEST_CASE_FIXTURE(WithInputs, "the last block to finish sees every block's part, call after call") {
  for (const int n : {0, 1, 129, 21001, 1009}) {
    CAPTURE(n);
    const Floats a = reals(n, 0, 1);
    const Floats b = reals(n, 0, 1);
    Floats result{-1};
    runtime.dispatch("corpus.dot_last_block", a, b, result);
    check_close(result, {std::inner_product(a.begin(), a.end(), b.begin(), 0.0)}, 1e-5);
  }
}

TEST_CASE_FIXTURE(WithInputs, "shuffles and one atomic to a block sum an array, in any type") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Ints whole = integers(n, -1000, 1000);
    Ints whole_total{-1};
    runtime.dispatch("corpus.sum_shuffle", Launch{.block = {96}}, whole, whole_total);
    CHECK(whole_total[0] == sum_of<int>(whole));

    const Floats singles = reals(n, 0, 1);
    Floats single_total{-1};
    runtime.dispatch("corpus.sum_shuffle", singles, single_total);
    check_close(single_total, {sum_of<double>(singles)}, 1e-5);

    const Doubles doubles = reals<double>(n, 0, 1);
    Doubles double_total{-1};
    runtime.dispatch("corpus.sum_shuffle", Launch{.block = {1024}}, doubles, double_total);
    check_close(double_total, {sum_of<double>(doubles)}, 1e-12);
  }
}

TEST_CASE_FIXTURE(WithInputs, "float4 loads and a scalar tail cover every element") {
  for (const int n : {0, 1, 3, 4, 514, 4099, 9001}) {
    CAPTURE(n);
    const Floats x = reals(n, 0.5, 1);
    Floats total{-1};
    runtime.dispatch("corpus.sum_squares", stream.upload(x), total);
    check_close(total, {std::inner_product(x.begin(), x.end(), x.begin(), 0.0)}, 1e-5);
  }
}

TEST_CASE_FIXTURE(WithInputs, "argmax finds the first of a row's largest values") {
  for (const auto& [rows, cols] : matrices) {
    const Ints few = integers(rows * cols, 0, 40);
    const Floats x(few.begin(), few.end());
    Ints expected;
    for (const auto row : chunks(x, cols)) {
      expected.push_back(std::ranges::max_element(row) - row.begin());
    }
    Ints where(rows);
    runtime.dispatch("corpus.argmax_rows", x, where, cols);
    CHECK(where == expected);
  }
  Ints where(2);
  runtime.dispatch("corpus.argmax_rows", Floats(), where, 0, arg("rows", 2));
  CHECK(where == Ints{-1, -1});
}

TEST_CASE_FIXTURE(WithInputs, "__syncthreads_count counts a block, of whole warps or not") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Floats x = reals(n);
    const std::uint64_t expected = std::ranges::count_if(x, [](float v) { return v > 0.25F; });
    std::vector<std::uint64_t> count{99};
    runtime.dispatch("corpus.count_above", x, 0.25F, count);
    CHECK(count[0] == expected);
    runtime.dispatch("corpus.count_above", Launch{.block = {45}}, x, 0.25F, count);
    CHECK(count[0] == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "__reduce_add_sync and __reduce_max_sync take the lanes in a mask") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Unsigneds words = integers<unsigned>(n, 0, UINT_MAX);
    Unsigneds sum{1};
    Unsigneds largest{1};
    runtime.dispatch("corpus.checksum", words, sum, largest);
    CHECK(sum[0] == sum_of<unsigned>(words));
    CHECK(largest[0] == (n == 0 ? 0 : std::ranges::max(words)));
  }
}

TEST_CASE_FIXTURE(WithInputs, "a block's last warp shuffles among the lanes that it has") {
  for (const auto& [rows, cols] : matrices) {
    const Floats x = reals(rows * cols, 1, 2);
    Floats expected;
    for (const auto row : chunks(x, cols)) expected.push_back(std::ranges::min(row));
    Floats minimum(rows);
    runtime.dispatch("corpus.row_minimum", x, minimum, arg("cols", cols));
    CHECK(minimum == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a warp's votes hear a single lane") {
  for (const int cols : {3, 32, 33, 101}) {
    CAPTURE(cols);
    Ints x = counting<int>(4 * cols, 1);
    const auto rows = chunks(x, cols);
    rows[1].back() = -1;
    rows[2].front() = 0;
    rows[3][cols / 2] = 0;
    std::vector<std::uint8_t> flags(4);
    runtime.dispatch("corpus.classify_rows", x, flags, cols);
    CHECK(Ints(flags.begin(), flags.end()) == Ints{1, 0, 3, 2});
  }
}

TEST_CASE_FIXTURE(WithInputs, "cg::reduce and a tile's shuffles sum an array") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Ints x = integers(n, -1000, 1000);
    Ints total{-1};
    runtime.dispatch("corpus.sum_tiles", x, total);
    CHECK(total[0] == sum_of<int>(x));
  }
}

TEST_CASE_FIXTURE(WithInputs, "a tile of 8 reduces its row after others of its warp have left") {
  for (const auto& [rows, cols] : matrices) {
    const Ints x = integers(rows * cols, -100000, -1);
    Ints expected;
    for (const auto row : chunks(x, cols)) expected.push_back(std::ranges::max(row));
    Ints maximum(rows);
    runtime.dispatch("corpus.row_maximum", x, maximum, rows, cols);
    CHECK(maximum == expected);
  }
}

TEST_CASE_FIXTURE(WithInputs, "one function of a thread_group serves a tile and a block") {
  for (const int n : sizes) {
    CAPTURE(n);
    const Ints x = integers(n, -1000, 1000);
    Ints by_tile(ceil_div(n, 16));
    Ints by_block(ceil_div(n, 128));
    runtime.dispatch("corpus.sum_two_levels", x, by_tile, by_block);
    CHECK(by_tile == chunk_sums<int>(x, 16));
    CHECK(by_block == chunk_sums<int>(x, 128));
  }
}

}  // namespace
}  // namespace kerndock::test
