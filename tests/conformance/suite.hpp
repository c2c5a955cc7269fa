#pragma once

// The conformance suite uses the public API alone, on the device that KERNDOCK_DEVICE names.

#include <numeric>
#include <vector>

#include "kerndock/kerndock.hpp"
#include "support/checks.hpp"

namespace kerndock::test {

using Floats = std::vector<float>;
using Ints = std::vector<int>;

/// That device, with the test plugins: as built, unless KERNDOCK_PLUGINS names their sources.
inline Config test_config() {
  Config config = Config::from_environment();
  if (config.plugin_paths.empty()) config.plugin_paths = {KERNDOCK_TEST_PLUGINS};
  return config;
}

/// Whether every plugin runs in a worker. docs/isolation.md lists the tests that can't apply then.
inline bool is_isolated() { return test_config().isolate == std::vector<std::string>{"*"}; }

struct OnDevice {
  Runtime runtime{test_config()};
  Stream stream = runtime.stream();
};

/// `first`, `first + 1` and so on.
template <class T>
std::vector<T> counting(std::size_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

}  // namespace kerndock::test
