#include "core/dependencies.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

Dependencies plan(const std::vector<Footprint>& calls, std::size_t width) {
  std::vector<const Footprint*> pointers;
  for (const Footprint& call : calls) pointers.push_back(&call);
  return plan_dependencies(pointers, width);
}

bool conflict(const Footprint& one, const Footprint& other) {
  bool found = one.is_barrier || other.is_barrier;
  for (const Footprint::Range& a : one.ranges) {
    for (const Footprint::Range& b : other.ranges) {
      found = found || ((a.written || b.written) && a.start < b.end && b.start < a.end);
    }
  }
  return found;
}

/// By call: all that it comes after. It also checks that no edge follows from the others.
std::vector<std::set<std::size_t>> ancestors_in(const Dependencies& dependencies) {
  std::vector<std::set<std::size_t>> ancestors;
  for (const std::vector<std::size_t>& direct : dependencies) {
    std::set<std::size_t> all;
    for (const std::size_t earlier : direct) {
      all.insert(ancestors[earlier].begin(), ancestors[earlier].end());
    }
    for (const std::size_t earlier : direct) CHECK(all.insert(earlier).second);
    ancestors.push_back(all);
  }
  return ancestors;
}

std::vector<Footprint> random_calls(unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<Footprint> calls(40);
  for (Footprint& call : calls) {
    call.is_barrier = random() % 20 == 0;
    for (auto count = random() % 4; count > 0; --count) {
      const std::uintptr_t start = random() % 200;
      call.ranges.push_back({start, start + 1 + random() % 20, random() % 3 == 0});
    }
  }
  return calls;
}

TEST_CASE("calls that conflict are ordered; and with width to spare, only those") {
  for (unsigned seed = 1; seed <= 100; ++seed) {
    CAPTURE(seed);
    const std::vector<Footprint> calls = random_calls(seed);
    std::vector<std::set<std::size_t>> needed(calls.size());
    for (std::size_t later = 0; later < calls.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (!conflict(calls[earlier], calls[later])) continue;
        needed[later].insert(needed[earlier].begin(), needed[earlier].end());
        needed[later].insert(earlier);
      }
    }
    CHECK((ancestors_in(plan(calls, calls.size())) == needed));
    const auto narrow = ancestors_in(plan(calls, 3));
    for (std::size_t i = 0; i < calls.size(); ++i) {
      CHECK(std::includes(narrow[i].begin(), narrow[i].end(), needed[i].begin(), needed[i].end()));
    }
  }
}

TEST_CASE("more chains than the width allows are laid end to end, evenly") {
  for (const std::size_t chains : {100, 20}) {
    std::vector<Footprint> calls;
    for (std::size_t i = 0; i < 100; ++i) calls.push_back({{{i % chains, i % chains + 1, true}}});
    const Dependencies dependencies = plan(calls, 10);
    for (std::size_t i = 0; i < 100; ++i) {
      CHECK(dependencies[i] == (i < 10 ? std::vector<std::size_t>{} : std::vector{i - 10}));
    }
  }
}

}  // namespace
}  // namespace kerndock::test
