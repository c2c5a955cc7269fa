#include "graph/compiler/neighbours.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using graph::Neighbours;

bool comes_after(const Neighbours& all, std::size_t later, std::size_t earlier) {
  return later == earlier || std::ranges::any_of(all.before(later), [&](std::size_t between) {
           return between >= earlier && comes_after(all, between, earlier);
         });
}

graph::Dependencies random_dependencies(std::minstd_rand& random) {
  graph::Dependencies dependencies(20);
  for (std::size_t later = 0; later < dependencies.size(); ++later) {
    for (std::size_t earlier = later > 4 ? later - 4 : 0; earlier < later; ++earlier) {
      if (random() % 3 == 0) dependencies[later].push_back(earlier);
    }
  }
  return dependencies;
}

/// Returns the members of each group.
std::vector<std::vector<std::size_t>> join_at_random(Neighbours& all, std::size_t count,
                                                     std::minstd_rand& random) {
  std::vector<std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < count; ++i) members.push_back({i});
  for (int pass = 0; pass < 2; ++pass) {
    all.join([&](std::size_t earlier, std::size_t later, Neighbours::Kinship /*kinship*/) {
      if (random() % 3 == 0) return false;
      for (const std::size_t member : std::exchange(members[later], {})) {
        members[earlier].push_back(member);
      }
      return true;
    });
  }
  return members;
}

TEST_CASE("a diamond's sides are siblings, and once they are joined it is a chain") {
  Neighbours diamond({{}, {0}, {0}, {1, 2}});
  std::vector<std::size_t> joined;
  diamond.join([&](std::size_t earlier, std::size_t later, Neighbours::Kinship kinship) {
    if (kinship == Neighbours::Kinship::branch) return false;
    joined.insert(joined.end(), {earlier, later, static_cast<std::size_t>(kinship)});
    return true;
  });
  CHECK(joined == std::vector<std::size_t>{1, 2, 2, 1, 3, 0});
}

TEST_CASE("whatever is joined, all that had to wait still does") {
  for (unsigned seed = 1; seed <= 300; ++seed) {
    std::minstd_rand random(seed);
    const graph::Dependencies dependencies = random_dependencies(random);
    Neighbours all(dependencies);
    const auto members = join_at_random(all, dependencies.size(), random);
    std::vector<std::pair<std::size_t, std::size_t>> places(members.size());
    for (std::size_t group = 0; group < members.size(); ++group) {
      for (std::size_t i = 0; i < members[group].size(); ++i) {
        places[members[group][i]] = {group, i};
      }
      for (const std::size_t earlier : all.before(group)) REQUIRE(earlier < group);
    }
    for (std::size_t later = 0; later < dependencies.size(); ++later) {
      for (const std::size_t earlier : dependencies[later]) {
        REQUIRE((places[earlier] < places[later]));
        REQUIRE(comes_after(all, places[later].first, places[earlier].first));
      }
    }
  }
}

}  // namespace
}  // namespace kerndock::test
