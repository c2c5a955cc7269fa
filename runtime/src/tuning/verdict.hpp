#pragma once

// Who has won a final, in which the default and the quickest candidates were timed in turns.

#include <cstddef>
#include <span>
#include <vector>

namespace kerndock::tuning {

/// Each round's time.
using Rounds = std::vector<double>;

double median_of(Rounds times);

/// The index of the winner. The default is first, and stays unless another's median is 2% less
/// and it was quicker in at least 85% of the rounds.
std::size_t find_winner(std::span<const Rounds> finalists);

}  // namespace kerndock::tuning
