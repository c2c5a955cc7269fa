#include <array>
#include <cstdint>
#include <utility>

#include "conformance/corpus.hpp"

namespace kerndock::test {
namespace {

constexpr std::array<std::array<int, 3>, 6> products{
    {{1, 1, 1}, {16, 16, 16}, {33, 17, 31}, {67, 131, 19}, {3, 2, 0}, {0, 2, 3}}};

template <class T>
Doubles product(const std::vector<T>& a, const std::vector<T>& b, int m, int n, int k) {
  Doubles c(m * n);
  for (int row = 0; row < m; ++row) {
    for (int col = 0; col < n; ++col) {
      for (int i = 0; i < k; ++i) c[row * n + col] += double{a[row * k + i]} * b[i * n + col];
    }
  }
  return c;
}

TEST_CASE_FIXTURE(WithInputs, "tiles in shared memory multiply matrices of any shape") {
  for (const auto& [m, n, k] : products) {
    const Floats a = reals(m * k);
    const Floats b = reals(k * n);
    Floats c(m * n, 7);
    runtime.dispatch("corpus.matmul_tiled", a, b, c, m, n, k);
    check_close(c, product(a, b, m, n, k), 1e-5);
  }
}

TEST_CASE_FIXTURE(WithInputs, "a register-blocked product is scaled and added to what was there") {
  for (const auto& [m, n, k] : products) {
    const Floats a = reals(m * k);
    const Floats b = reals(k * n);
    Floats c = reals(m * n);
    Doubles expected = product(a, b, m, n, k);
    for (int i = 0; i < m * n; ++i) expected[i] = 1.5 * expected[i] - 0.5 * c[i];
    runtime.dispatch("corpus.matmul_blocked", m, n, k, 1.5F, a, b, -0.5F, c);
    check_close(c, expected, 1e-5);
  }
}

TEST_CASE_FIXTURE(WithInputs, "each row of a 32 by 4 block is a warp, which shuffles doubles") {
  for (const auto& [rows, cols] : {std::pair{1, 1}, {5, 31}, {4, 0}, {23, 211}}) {
    const Doubles a = reals<double>(rows * cols);
    const Doubles x = reals<double>(cols);
    Doubles y(rows, 7);
    runtime.dispatch("corpus.gemv", a, x, y, rows, cols);
    check_close(y, product(a, x, rows, 1, cols), 1e-12);
  }
}

template <class T>
void check_transpose(const Runtime& runtime, const std::vector<T>& source, int rows, int cols) {
  std::vector<T> expected(source.size());
  for (int i = 0; i < rows * cols; ++i) expected[i % cols * rows + i / cols] = source[i];
  std::vector<T> result(source.size());
  runtime.dispatch("corpus.transpose", result, source, rows, cols);
  CHECK(result == expected);
}

TEST_CASE_FIXTURE(WithInputs, "a padded tile transposes floats and bytes") {
  for (const auto& [rows, cols] : {std::pair{1, 1}, {32, 32}, {31, 33}, {1, 70}, {101, 67}}) {
    check_transpose(runtime, reals(rows * cols), rows, cols);
    check_transpose(runtime, integers<std::uint8_t>(rows * cols, 0, 255), rows, cols);
  }
}

struct WithSparse : WithInputs {
  /// Checks against the dense product, with up to `longest` entries in a row.
  void check_spmv(const char* kernel, int rows, int cols, int longest) {
    CAPTURE(rows);
    CAPTURE(longest);
    Ints row_start{0};
    for (const int length : integers(rows, 0, longest)) {
      row_start.push_back(row_start.back() + length);
    }
    const Ints col = integers(row_start.back(), 0, cols - 1);
    const Floats values = reals(row_start.back());
    const Floats x = reals(cols);

    Doubles dense(rows * cols);
    for (int row = 0; row < rows; ++row) {
      for (int i = row_start[row]; i < row_start[row + 1]; ++i) {
        dense[row * cols + col[i]] += values[i];
      }
    }
    Floats y(rows, 7);
    runtime.dispatch(kernel, row_start, col, values, x, y);
    check_close(y, product(dense, widen(x), rows, 1, cols), 1e-5);
  }
};

TEST_CASE_FIXTURE(WithSparse, "a thread to a row multiplies a sparse matrix") {
  check_spmv("corpus.spmv_scalar", 0, 1, 0);
  check_spmv("corpus.spmv_scalar", 5, 3, 0);
  check_spmv("corpus.spmv_scalar", 131, 67, 20);
}

TEST_CASE_FIXTURE(WithSparse, "a warp to a row multiplies a sparse matrix") {
  check_spmv("corpus.spmv_vector", 1, 7, 100);
  check_spmv("corpus.spmv_vector", 37, 211, 100);
}

TEST_CASE_FIXTURE(WithSparse, "shuffles of width 4 keep a warp's short rows apart") {
  check_spmv("corpus.spmv_vector", 5, 3, 0);
  check_spmv("corpus.spmv_vector", 3, 7, 4);
  check_spmv("corpus.spmv_vector", 131, 67, 6);
}

}  // namespace
}  // namespace kerndock::test
