#pragma once

// The order in which candidates are tried: next, the one that might most likely be the quickest.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/random.hpp"

namespace kerndock::tuning {

/// It proposes each candidate once, so a search that is not stopped is exhaustive. After a few
/// guesses, it goes by a Gaussian process over the ranks of the times so far. Candidates are taken
/// to be alike as far as their coordinates are.
class Search {
 public:
  using Point = std::vector<std::int64_t>;

  /// One point for each candidate. They have the same number of coordinates.
  Search(std::span<const Point> points, std::uint64_t seed);

  /// Empty once all have been taken. Several may be under way, and are then kept apart.
  std::optional<std::size_t> next();
  /// Takes one out of turn. Returns false if it has been taken already.
  bool take(std::size_t candidate);
  /// `time` is empty for one that was rejected.
  void tell(std::size_t candidate, std::optional<double> time);

 private:
  std::size_t guess();
  [[nodiscard]] float likeness(std::size_t one, std::size_t other) const;
  [[nodiscard]] std::vector<float> scores() const;
  [[nodiscard]] std::vector<float> predict() const;

  std::size_t axes_;
  /// By candidate and axis: its place among that axis's values, from 0 to 1.
  std::vector<float> places_;
  float decay_ = 0;
  Random random_;
  std::vector<std::size_t> open_;
  std::vector<std::optional<double>> times_;  ///< By candidate. A rejected one's is infinite.

  // The model, as a Cholesky factor that grows by a row for each candidate that is taken.
  std::vector<std::size_t> modelled_;
  std::vector<std::vector<float>> rows_;  ///< Each by candidate.
  std::vector<float> pivots_;
  std::vector<float> variances_;  ///< By candidate.
};

}  // namespace kerndock::tuning
