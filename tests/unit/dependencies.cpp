#include "graph/dependencies.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using graph::Dependencies;
using graph::Footprint;
using memory::Access;

bool conflict(const Footprint& one, const Footprint& other) {
  bool found = one.is_barrier || other.is_barrier;
  for (const memory::Touch& a : one.touches) {
    for (const memory::Touch& b : other.touches) {
      const bool writes = a.access == Access::write || b.access == Access::write;
      found = found || (writes && a.range.start < b.range.end && b.range.start < a.range.end);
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
      call.touches.push_back({nullptr,
                              {start, start + 1 + random() % 20},
                              random() % 3 == 0 ? Access::write : Access::read});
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
    CHECK((ancestors_in(graph::plan_dependencies(calls, calls.size())) == needed));
    const auto narrow = ancestors_in(graph::plan_dependencies(calls, 3));
    for (std::size_t i = 0; i < calls.size(); ++i) {
      CHECK(std::includes(narrow[i].begin(), narrow[i].end(), needed[i].begin(), needed[i].end()));
    }
  }
}

TEST_CASE("where calls are said to conflict as before, their plan is the same") {
  int same = 0;
  for (unsigned seed = 1; seed <= 2000; ++seed) {
    CAPTURE(seed);
    const std::vector<Footprint> before = random_calls(seed);
    std::vector<Footprint> calls = before;
    const std::array<std::size_t, 2> changed{seed % 40, seed / 40 % 40};
    for (const std::size_t call : changed) {
      for (memory::Touch& touch : calls[call].touches) touch.range.end += seed % 3;
    }
    if (calls == before || !graph::conflict_as_before(before, calls, changed)) continue;
    ++same;
    CHECK((graph::plan_dependencies(calls) == graph::plan_dependencies(before)));
  }
  CHECK(same > 100);
}

TEST_CASE("more chains than the width allows are laid end to end, evenly") {
  for (const std::size_t chains : {100, 20}) {
    std::vector<Footprint> calls;
    for (std::size_t i = 0; i < 100; ++i) {
      calls.push_back({{{nullptr, {i % chains, i % chains + 1}, Access::write}}});
    }
    const Dependencies dependencies = graph::plan_dependencies(calls, 10);
    for (std::size_t i = 0; i < 100; ++i) {
      CHECK(dependencies[i] == (i < 10 ? std::vector<std::size_t>{} : std::vector{i - 10}));
    }
  }
}

}  // namespace
}  // namespace kerndock::test
