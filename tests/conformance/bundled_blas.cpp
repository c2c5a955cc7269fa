#include <array>
#include <cstdint>
#include <limits>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

/// Scattered integers from 0 to `limit` - 1, whose sums and products are exact in any order.
template <class T>
std::vector<T> scattered(std::size_t count, unsigned limit, unsigned seed) {
  std::vector<T> values;
  for (std::size_t i = 0; i < count; ++i) {
    seed = seed * 1664525 + 1013904223;
    values.push_back(static_cast<T>((seed >> 16) % limit));
  }
  return values;
}

/// On the device, `shift` elements past an aligned address.
template <class T>
Buffer<T> shifted(Stream& stream, const std::vector<T>& values, std::size_t shift) {
  Buffer<T> buffer = stream.allocate<T>(shift + values.size()).slice(shift, values.size());
  stream.upload(values, buffer);
  return buffer;
}

template <class T>
std::vector<double> as_doubles(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

TEST_CASE_FIXTURE(OnDevice, "the blas kernels run by name on host data") {
  Floats y{10, 20, 30};
  runtime.dispatch("axpy", 2, Floats{1, 2, 3}, y, y);
  CHECK(y == Floats{12, 24, 36});
  Floats result(1);
  runtime.dispatch("dot", Floats{1, 2, 3}, Floats{4, 5, 6}, result);
  CHECK(result[0] == 32);
  Floats out(6);
  runtime.dispatch("blas.transpose", Floats{1, 2, 3, 4, 5, 6}, out, arg("rows", 2));
  CHECK(out == Floats{1, 4, 2, 5, 3, 6});
  Floats c(4);
  runtime.dispatch("matmul", Floats{1, 2, 3, 4}, Floats{5, 6, 7, 8}, c, arg("k", 2));
  CHECK(c == Floats{19, 22, 43, 50});
}

TEST_CASE_TEMPLATE("axpy is right for any length and alignment", T, float, double, Half) {
  OnDevice device;
  Stream& stream = device.stream;
  for (const std::size_t n : {1, 2, 7, 8, 9, 1025, 4099}) {
    for (const std::size_t shift : {0, 1, 2}) {
      CAPTURE(n);
      CAPTURE(shift);
      const std::vector<T> x = scattered<T>(n, 100, 1);
      const std::vector<T> y = scattered<T>(n, 100, 2);
      const Buffer<T> out = stream.upload(std::vector<T>(n + 16, T(-1)));
      stream.dispatch("axpy", 3, shifted(stream, x, shift), shifted(stream, y, shift / 2),
                      out.slice(shift, n));
      std::vector<double> expected(n + 16, -1);
      for (std::size_t i = 0; i < n; ++i) {
        expected[shift + i] = 3 * static_cast<double>(x[i]) + static_cast<double>(y[i]);
      }
      REQUIRE(as_doubles(stream.download(out)) == expected);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "axpy in f16 survives a product that f16 can't hold") {
  std::vector<Half> y{Half(-49152)};
  runtime.dispatch("axpy", 2, std::vector{Half(49152)}, y, y);
  CHECK(static_cast<double>(y[0]) == 49152);
}

TEST_CASE_TEMPLATE("dot is right for any length and alignment", T, float, double) {
  OnDevice device;
  Stream& stream = device.stream;
  for (const std::size_t n : {0, 1, 3, 2049, 8193, 100003}) {
    const std::vector<T> x = scattered<T>(n, 7, 1);
    const std::vector<T> y = scattered<T>(n, 11, 2);
    for (const std::size_t shift : {0, 1, 2}) {
      CAPTURE(n);
      CAPTURE(shift);
      std::vector<T> result{-1};
      stream.dispatch("dot", shifted(stream, x, shift), shifted(stream, y, shift / 2), result);
      REQUIRE(result[0] == std::inner_product(x.begin(), x.end(), y.begin(), 0.0));
    }
  }
}

template <class T>
void check_transpose(Stream& stream, int rows, int cols) {
  INFO(rows, " by ", cols, ", with elements of ", sizeof(T), " bytes");
  const std::vector<T> x = scattered<T>(rows * cols, 251, 1);
  const Buffer<T> out = shifted(stream, std::vector<T>(x.size()), 3).reshape({cols, rows});
  stream.dispatch("blas.transpose", shifted(stream, x, 1).reshape({rows, cols}), out);
  std::vector<T> expected(x.size());
  for (int i = 0; i < rows * cols; ++i) expected[i % cols * rows + i / cols] = x[i];
  REQUIRE(as_doubles(stream.download(out)) == as_doubles(expected));
}

TEST_CASE_FIXTURE(OnDevice, "transpose is right for any shape and size of element") {
  for (const auto& [rows, cols] :
       {std::array{1, 1}, {1, 200}, {200, 1}, {64, 64}, {65, 63}, {70, 131}, {0, 3}}) {
    check_transpose<std::uint8_t>(stream, rows, cols);
    check_transpose<Half>(stream, rows, cols);
    check_transpose<float>(stream, rows, cols);
    check_transpose<double>(stream, rows, cols);
  }
}

void check_matmul(Stream& stream, int m, int n, int k, std::size_t shift) {
  INFO(m, " by ", n, " by ", k, ", shifted by ", shift);
  const Floats a = scattered<float>(m * k, 7, 1);
  const Floats b = scattered<float>(k * n, 11, 2);
  const Buffer<float> c = shifted(stream, Floats(m * n, -1), shift).reshape({m, n});
  stream.dispatch("matmul", shifted(stream, a, shift).reshape({m, k}),
                  shifted(stream, b, shift).reshape({k, n}), c);
  Floats expected(m * n);
  for (int i = 0; i < m * n; ++i) {
    for (int j = 0; j < k; ++j) expected[i] += a[i / n * k + j] * b[j * n + i % n];
  }
  REQUIRE(stream.download(c) == expected);
}

TEST_CASE_FIXTURE(OnDevice, "matmul is right for any shape and alignment") {
  for (const auto& [m, n, k] :
       {std::array{1, 1, 1}, {37, 19, 53}, {64, 128, 48}, {129, 131, 17}, {3, 2, 0}, {0, 2, 2}}) {
    check_matmul(stream, m, n, k, 0);
    check_matmul(stream, m, n, k, 1);
  }
}

TEST_CASE_FIXTURE(OnDevice, "matmul is right with enough tiles to fill a large GPU") {
  check_matmul(stream, 400 * 128 + 1, 2, 20, 0);
  check_matmul(stream, 2, 400 * 128 + 1, 3, 0);
}

TEST_CASE_FIXTURE(OnDevice, "matmul is right where whole tiles and slabs meet partial ones") {
  // The first m takes the small tiles if the device has many processors, and the last seldom does.
  for (const int m : {68, 64 * 80 + 4}) {
    // Only rows that are a multiple of 4 long are read in quads: of both, of a, or of b.
    for (const auto& [n, k] : {std::array{132, 32}, {132, 68}, {129, 36}, {128, 33}}) {
      check_matmul(stream, m, n, k, 0);
    }
    check_matmul(stream, m, 128, 32, 1);
  }
}

TEST_CASE_FIXTURE(OnDevice, "a row of matmul has the same bits however many are made with it") {
  constexpr int m = 400 * 64;
  constexpr int n = 4;
  constexpr int k = 100;
  Floats values = scattered<float>(m * k, 1000, 1);
  for (float& value : values) value /= 7;
  const Buffer<float> a = stream.upload(values);
  const Buffer<float> b = a.slice(k, k * n);
  Floats all(m * n);
  Floats first(n);
  stream.dispatch("matmul", a, b, all, arg("k", k));
  stream.dispatch("matmul", a.slice(0, k), b, first, arg("k", k));
  all.resize(n);
  CHECK(first == all);
}

TEST_CASE_FIXTURE(OnDevice, "in matmul an infinity reaches only its own row") {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  Floats c(2);
  runtime.dispatch("matmul", Floats{1, 2, 3, infinity, 0, 0}, Floats{1, 1, 1}, c, arg("k", 3));
  CHECK(c == Floats{6, infinity});
}

}  // namespace
}  // namespace kerndock::test
