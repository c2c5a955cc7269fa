#pragma once

// The fixture of every test that runs on the fake driver.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fake_driver/fake_driver.hpp"
#include "kerndock/kerndock.hpp"
#include "support/checks.hpp"

namespace kerndock::test {

using Floats = std::vector<float>;
using Names = std::vector<std::string>;

/// Starts a test with a fresh fake, and ends it by checking that nothing was leaked or misused.
struct OnFakeDriver {
  FakeDriver& fake = fake_driver() = {};
  /// The graph compiler would call the driver from a thread of its own. It has its own tests.
  Config config{.device = "cuda", .optimize_graphs = false};

  OnFakeDriver() = default;
  OnFakeDriver(const OnFakeDriver&) = delete;
  OnFakeDriver& operator=(const OnFakeDriver&) = delete;

  ~OnFakeDriver() {
    CHECK(fake.live.empty());
    CHECK(fake.retained == 0);
    CHECK(fake.pushed == 0);
    CHECK(fake.misuses == Names{});
  }

  /// The driver calls that `action` makes, less those about contexts, captures and streams' ids.
  template <class Action>
  Names calls_in(const Action& action) {
    fake.calls.clear();
    action();
    for (const char* name :
         {"cuCtxPushCurrent", "cuCtxPopCurrent", "cuCtxGetCurrent", "cuStreamGetId",
          "cuStreamGetCaptureInfo", "cuThreadExchangeStreamCaptureMode", "cuStreamIsCapturing"}) {
      std::erase(fake.calls, name);
    }
    return std::exchange(fake.calls, {});
  }
};

/// Runs a test twice: on a GPU that has memory pools, and on one that has none.
struct WithAndWithoutPools : OnFakeDriver {
  WithAndWithoutPools() {
    SUBCASE("with pools") {}
    SUBCASE("without pools") { fake.has_pools = false; }
  }
};

}  // namespace kerndock::test
