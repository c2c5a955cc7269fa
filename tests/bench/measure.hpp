#pragma once

// Each figure is a ratio to a baseline that is timed in the same rounds.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace kerndock::bench {

/// How long `work` takes, in microseconds.
template <class Work>
double microseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

struct Contender {
  std::string name;
  /// Returns one sample.
  std::function<double()> sample;
};

/// Samples every contender in each round, starting from a different one each time. Prints each
/// one's median, and the median of its ratios to the first.
inline void compare(const std::string& title, const char* unit, std::size_t rounds,
                    const std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (const Contender& contender : contenders) contender.sample();
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t which = (round + turn) % contenders.size();
      samples[which].push_back(contenders[which].sample());
    }
  }
  std::printf("\n%s (medians of %zu rounds)\n", title.c_str(), rounds);
  for (std::size_t which = 0; which < contenders.size(); ++which) {
    std::vector<double> ratios = samples[which];
    for (std::size_t round = 0; round < rounds; ++round) ratios[round] /= samples[0][round];
    std::printf("  %-52s %10.3f %-5s %7.3fx\n", contenders[which].name.c_str(),
                median(samples[which]), unit, median(ratios));
  }
  std::fflush(stdout);
}

}  // namespace kerndock::bench
