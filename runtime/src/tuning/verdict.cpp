#include "tuning/verdict.hpp"

#include <algorithm>

namespace kerndock::tuning {
namespace {

bool clearly_beats(const Rounds& challenger, const Rounds& standard) {
  std::size_t wins = 0;
  for (std::size_t round = 0; round < standard.size(); ++round) {
    if (challenger.at(round) < standard[round]) ++wins;
  }
  return median_of(challenger) < 0.98 * median_of(standard) && 100 * wins >= 85 * standard.size();
}

}  // namespace

double median_of(Rounds times) {
  std::ranges::sort(times);
  return times.at(times.size() / 2);
}

std::size_t find_winner(std::span<const Rounds> finalists) {
  std::size_t winner = 0;
  for (std::size_t i = 1; i < finalists.size(); ++i) {
    const bool is_quicker = median_of(finalists[i]) < median_of(finalists[winner]);
    if (is_quicker && clearly_beats(finalists[i], finalists.front())) winner = i;
  }
  return winner;
}

}  // namespace kerndock::tuning
