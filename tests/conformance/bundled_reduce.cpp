#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <thread>

#include "conformance/suite.hpp"

namespace kerndock::test {
namespace {

using Counts = std::vector<std::uint64_t>;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T, class Values>
T reduced(Stream& stream, const char* kernel, const Values& x) {
  std::vector<T> result{99};
  stream.dispatch(kernel, x, result);
  return result[0];
}

TEST_CASE_TEMPLATE("sum is right for any length and alignment", T, float, double, int) {
  OnDevice device;
  std::vector<T> values(100010);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i % 13) - 3;
  const Buffer<T> x = device.stream.upload(values);
  for (const std::size_t n : {0, 1, 3, 2049, 8193, 100003}) {
    for (const std::size_t shift : {0, 1, 2}) {
      CAPTURE(n);
      CAPTURE(shift);
      REQUIRE(reduced<T>(device.stream, "sum", x.slice(shift, n)) ==
              std::accumulate(&values[shift], &values[shift + n], 0.0));
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "a sum of integers wraps around") {
  CHECK(reduced<int>(stream, "sum", Ints{std::numeric_limits<int>::max(), 1}) ==
        std::numeric_limits<int>::min());
}

TEST_CASE_FIXTURE(OnDevice, "a sum is the same in every run, at every address, on every stream") {
  Floats values(100003);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::sin(static_cast<float>(i)) + 0.1F;
  }
  const auto first = reduced<float>(stream, "sum", values);
  CHECK(first == doctest::Approx(std::accumulate(values.begin(), values.end(), 0.0)));

  constexpr std::size_t streams = 4;
  constexpr std::size_t runs = 5;
  std::vector<Floats> sums(streams);
  const auto sum_often = [&](std::size_t shift) {
    Stream own = runtime.stream();
    const Buffer<float> x = own.allocate<float>(shift + values.size()).slice(shift, values.size());
    const Buffer<float> results = own.allocate<float>(runs);
    own.upload(values, x);
    for (std::size_t run = 0; run < runs; ++run) own.dispatch("sum", x, results.slice(run, 1));
    sums[shift] = own.download(results);
  };
  std::vector<std::jthread> threads;
  for (std::size_t shift = 0; shift < streams; ++shift) threads.emplace_back(sum_often, shift);
  threads.clear();
  CHECK(sums == std::vector(streams, Floats(runs, first)));
}

TEST_CASE_TEMPLATE("min and max find an extreme wherever it is", T, float, double, int) {
  OnDevice device;
  Stream& stream = device.stream;
  for (const std::size_t n : {1, 6, 20011}) {
    for (const std::size_t at : {std::size_t{0}, n / 2, n - 1}) {
      CAPTURE(n);
      CAPTURE(at);
      // All of one sign, so that a zero from outside the array would win.
      const std::size_t shift = at % 2;
      std::vector<T> values(shift + n, 7);
      values[shift + at] = 5;
      REQUIRE(reduced<T>(stream, "min", stream.upload(values).slice(shift, n)) == 5);
      for (T& value : values) value = -value;
      REQUIRE(reduced<T>(stream, "max", stream.upload(values).slice(shift, n)) == -5);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "a NaN anywhere is the result of sum, min and max") {
  for (const std::size_t at : {0, 4321, 9000}) {
    Floats x(9001, 1);
    x[at] = not_a_number;
    for (const char* kernel : {"sum", "min", "max"}) {
      INFO(std::string(kernel), ", with it at ", at);
      CHECK(std::isnan(reduced<float>(stream, kernel, x)));
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "min and max of nothing are refused") {
  CHECK_REFUSED(reduced<float>(stream, "min", Floats{}), bad_argument, "reduce.min", "n > 0");
  CHECK_REFUSED(reduced<float>(stream, "max", Floats{}), bad_argument, "reduce.max", "n > 0");
}

TEST_CASE_TEMPLATE("histogram is right for any number of bins", T, float, double, int) {
  OnDevice device;
  Stream& stream = device.stream;
  constexpr int low = -50;
  constexpr int high = 9750;
  const std::vector<T> values = counting<T>(10007, -100);
  const Buffer<T> x = stream.upload(values).slice(1, values.size() - 1);
  for (const int bins : {1, 7, 200, 4096, 4097, 20000}) {
    CAPTURE(bins);
    Counts counts(bins, 99);
    stream.dispatch("histogram", x, low, high, counts);
    Counts expected(bins);
    for (int value = low; value < high; ++value) ++expected[(value - low) * bins / (high - low)];
    REQUIRE(counts == expected);
  }
}

/// The formula that defines a value's bin, with no short cut.
template <class T>
Counts by_formula(const std::vector<T>& values, double low, double high, int bins) {
  Counts counts(bins);
  for (const double value : values) {
    if (!(value >= low && value < high)) continue;
    const double place = (value - low) * bins / (high - low);
    ++counts[place < bins ? static_cast<int>(place) : bins - 1];
  }
  return counts;
}

/// The nearest value to each edge, and the two on either side of that.
template <class T>
std::vector<T> around_edges(double low, double high, int bins) {
  constexpr T far = std::numeric_limits<T>::infinity();
  std::vector<T> values;
  for (int edge = 0; edge <= bins; ++edge) {
    const double part = static_cast<double>(edge) / bins;
    T value = static_cast<T>(low * (1 - part) + high * part);
    value = std::nextafter(std::nextafter(value, -far), -far);
    for (int i = 0; i < 5; ++i, value = std::nextafter(value, far)) values.push_back(value);
  }
  return values;
}

template <class T>
void check_edges(Stream& stream, double low, double high) {
  for (const int bins : {1, 3, 10, 256, 4096}) {
    INFO(bins, " bins from ", low, " to ", high);
    const std::vector<T> x = around_edges<T>(low, high, bins);
    Counts counts(bins);
    stream.dispatch("histogram", x, low, high, counts);
    REQUIRE(counts == by_formula(x, low, high, bins));
  }
}

TEST_CASE_TEMPLATE("histogram puts values on the right side of every edge", T, float, double) {
  OnDevice device;
  for (const auto& [low, high] :
       {std::array{0.0, 1.0}, {0, 0.3}, {-0.7, 0.1}, {1e6, 1e6 + 1}, {-1e30, 3}, {0, 1e-42}}) {
    check_edges<T>(device.stream, low, high);
  }
}

TEST_CASE_FIXTURE(OnDevice, "histogram keeps to its formula where that overflows or underflows") {
  check_edges<double>(stream, 0, 1e308);
  check_edges<double>(stream, -1e308, 1e308);
  check_edges<double>(stream, 0, 1e-320);
}

TEST_CASE_TEMPLATE("histogram is right for any length and alignment", T, float, double, int,
                   std::uint8_t) {
  OnDevice device;
  Stream& stream = device.stream;
  std::vector<T> values(100200);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i * 7 % 251);
  const Buffer<T> x = stream.upload(values);
  for (const std::size_t n : {1, 15, 127, 640, 8193, 100003}) {
    for (const std::size_t shift : {0, 1, 3, 16, 127}) {
      CAPTURE(n);
      CAPTURE(shift);
      Counts counts(100);
      stream.dispatch("histogram", x.slice(shift, n), 2.5, 240, counts);
      REQUIRE(counts == by_formula(std::vector(&values[shift], &values[shift + n]), 2.5, 240, 100));
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "histogram spreads bytes over more bins than they have values") {
  const std::vector<std::uint8_t> x = counting<std::uint8_t>(1000);
  Counts counts(5000);
  runtime.dispatch("histogram", x, -3, 200, counts);
  CHECK(counts == by_formula(x, -3, 200, 5000));
}

TEST_CASE_FIXTURE(OnDevice, "histogram counts bytes") {
  Counts counts(256);
  runtime.dispatch("histogram", counting<std::uint8_t>(256 * 50), 0, 256, counts);
  CHECK(counts == Counts(256, 50));
}

TEST_CASE_FIXTURE(OnDevice, "histogram leaves out high, NaN and all else beyond its range") {
  Counts counts(2, 99);
  const Floats x{0, std::nextafter(1.0F, 0.0F), 0.5F, 1, -0.1F, not_a_number, infinity, -infinity};
  runtime.dispatch("histogram", x, 0, 1, counts);
  CHECK(counts == Counts{1, 2});
  runtime.dispatch("histogram", x, 1, 0, counts);
  CHECK(counts == Counts{0, 0});
  runtime.dispatch("histogram", std::vector{std::nextafter(1.0, 0.0)}, -1000, 1, counts);
  CHECK(counts == Counts{0, 1});
  runtime.dispatch("histogram", Floats{}, 0, 1, counts);
  CHECK(counts == Counts{0, 0});
}

}  // namespace
}  // namespace kerndock::test
