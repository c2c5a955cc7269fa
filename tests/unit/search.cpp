// The order of a search, and who wins its final.

#include <set>

#include "base/file.hpp"
#include "support/checks.hpp"
#include "support/replay.hpp"
#include "tuning/verdict.hpp"

namespace kerndock::test {
namespace {

TEST_CASE("a search proposes every candidate once, whatever it is told") {
  Random random(7);
  std::vector<tuning::Search::Point> points;
  for (int i = 0; i < 600; ++i) points.push_back({i % 5, i / 5 % 12, i / 60, 1});
  tuning::Search search(points, 1);
  std::multiset<std::size_t> proposed;
  while (const std::optional<std::size_t> next = search.next()) {
    proposed.insert(*next);
    if (random.between(0, 3) == 0) continue;
    search.tell(*next, random.between(0, 3) == 0 ? std::nullopt
                                                 : std::optional(1.0 * random.between(0, 9)));
  }
  CHECK(proposed.size() == points.size());
  CHECK(std::set(proposed.begin(), proposed.end()).size() == points.size());
}

TEST_CASE("over an H100's times, a search comes near the best in a fifth of the trials") {
  for (const std::string kernel : {"convolve", "matmul"}) {
    CAPTURE(kernel);
    const Timings timings =
        Timings::parse(read_file(KERNDOCK_SOURCE_FOLDER "/tests/tuning/times/" + kernel + ".csv"));
    REQUIRE(timings.times.size() >= 500);
    const double trials =
        median_of_seeds([&](std::uint64_t seed) { return trials_of_search(timings, seed, 17); });
    CHECK(trials <= static_cast<double>(timings.times.size()) / 5);
    CHECK(trials <
          median_of_seeds([&](std::uint64_t seed) { return trials_at_random(timings, seed); }));
  }
}

TEST_CASE("the default stays unless another is quicker by 2%, and in nearly every round") {
  const auto winner = [](const std::vector<tuning::Rounds>& all) {
    return tuning::find_winner(all);
  };
  const tuning::Rounds standard{100, 100, 100, 100, 100};
  CHECK(winner({standard}) == 0);
  CHECK(winner({standard, {99, 99, 99, 99, 99}}) == 0);
  CHECK(winner({standard, {50, 50, 50, 101, 101}}) == 0);
  CHECK(winner({standard, {97, 97, 97, 97, 97}}) == 1);
  CHECK(winner({standard, {97, 97, 97, 97, 97}, {90, 90, 90, 90, 99}, {50, 50, 50, 101, 101}}) ==
        2);
}

}  // namespace
}  // namespace kerndock::test
