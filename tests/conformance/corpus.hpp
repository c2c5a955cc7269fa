#pragma once

// What the tests of the corpus share: seeded inputs, and comparison with a reference in double.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "conformance/suite.hpp"

namespace kerndock::test {

using Doubles = std::vector<double>;
using Unsigneds = std::vector<unsigned>;

/// A device, and inputs that are the same on every run.
struct WithInputs : OnDevice {
  std::mt19937 engine{2718};

  /// Values from `low` up to `high`.
  template <class T = float>
  std::vector<T> reals(int count, double low = -1, double high = 1) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(low + (high - low) * std::ldexp(engine(), -32));
    return values;
  }

  /// Values from `low` to `high`, both included.
  template <class T = int>
  std::vector<T> integers(int count, long low, long high) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(low + engine() % (high - low + 1));
    return values;
  }
};

inline int ceil_div(int count, int size) { return (count + size - 1) / size; }

/// `values` in pieces of `size`. The last may be shorter.
template <class Values>
auto chunks(Values& values, std::size_t size) {
  const std::span all(values);
  std::vector<decltype(all.first(0))> pieces;
  for (std::size_t first = 0; first < all.size(); first += size) {
    pieces.push_back(all.subspan(first, std::min(size, all.size() - first)));
  }
  return pieces;
}

template <class Values>
Doubles widen(const Values& values) {
  Doubles wide;
  for (const auto& value : values) wide.push_back(static_cast<double>(value));
  return wide;
}

template <class Sum, class Values>
Sum sum_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), Sum{});
}

template <class Sum, class T>
std::vector<Sum> chunk_sums(const std::vector<T>& values, std::size_t size) {
  std::vector<Sum> sums;
  for (const auto chunk : chunks(values, size)) sums.push_back(sum_of<Sum>(chunk));
  return sums;
}

/// Checks each element to within `tolerance`, which is relative for expected magnitudes above 1.
/// Only the first that differs is reported.
template <class T>
void check_close(const std::vector<T>& actual, const Doubles& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto value = static_cast<double>(actual[i]);
    if (std::abs(value - expected[i]) <= tolerance * std::max(1.0, std::abs(expected[i]))) continue;
    FAIL_CHECK("element ", i, " is ", value, ", not within ", tolerance, " of ", expected[i]);
    return;
  }
}

}  // namespace kerndock::test
