#pragma once

// Repeating a search over times that were taken once, to count the trials that it needs.

#include <algorithm>
#include <deque>
#include <limits>
#include <vector>

#include "base/text.hpp"
#include "tuning/search.hpp"

namespace kerndock::test {

/// Every candidate of one search.
struct Timings {
  std::vector<tuning::Search::Point> points;
  std::vector<double> times;  ///< Infinite for one that was rejected.

  /// After a line of headings, each line has a point and then its time, or 0 for none.
  static Timings parse(std::string_view csv) {
    Timings timings;
    for (const std::string_view line : split(trim(csv.substr(csv.find('\n'))), '\n')) {
      tuning::Search::Point& point = timings.points.emplace_back();
      for (const std::string_view cell : split(line, ',')) {
        point.push_back(parse_integer(cell).value());
      }
      timings.times.push_back(point.back() != 0 ? static_cast<double>(point.back())
                                                : std::numeric_limits<double>::infinity());
      point.pop_back();
    }
    return timings;
  }

  [[nodiscard]] double good_enough() const { return 1.03 * std::ranges::min(times); }
};

/// Until one is within 3% of the best. As many as `under_way` are chosen before their times are in.
/// It isn't given the default, which may be the winner of an earlier search.
inline std::size_t trials_of_search(const Timings& timings, std::uint64_t seed,
                                    std::size_t under_way) {
  const double good_enough = timings.good_enough();
  tuning::Search search(timings.points, seed);
  std::deque<std::size_t> chosen;
  for (std::size_t trials = 1;; ++trials) {
    while (chosen.size() < under_way) {
      const std::optional<std::size_t> next = search.next();
      if (!next) break;
      chosen.push_back(*next);
    }
    const std::size_t candidate = chosen.front();
    if (timings.times[candidate] <= good_enough) return trials;
    chosen.pop_front();
    search.tell(candidate, timings.times[candidate]);
  }
}

inline std::size_t trials_at_random(const Timings& timings, std::uint64_t seed) {
  const double good_enough = timings.good_enough();
  std::vector<double> times = timings.times;
  Random random(seed);
  for (std::size_t tried = 0;; ++tried) {
    std::swap(times[tried], times[tried + random.next() % (times.size() - tried)]);
    if (times[tried] <= good_enough) return tried + 1;
  }
}

/// Of `count(seed)`, for the seeds from 1 to 20.
template <class Count>
double median_of_seeds(const Count& count) {
  std::vector<std::size_t> all;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) all.push_back(count(seed));
  std::ranges::sort(all);
  return static_cast<double>(all[9] + all[10]) / 2;
}

}  // namespace kerndock::test
