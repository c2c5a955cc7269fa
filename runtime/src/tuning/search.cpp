#include "tuning/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

namespace kerndock::tuning {
namespace {

/// Until so many times are known, the model isn't asked.
constexpr std::ptrdiff_t blind_trials = 8;
/// Each takes a row of memory and of time. Later ones go by the model as it is.
constexpr std::size_t most_modelled = 512;
/// Of a score, whose own variance is 1.
constexpr float noise = 0.02F;
/// Two candidates that are as far apart as can be have a likeness of e to minus this.
constexpr float reach = 3.0F;
/// How many standard deviations of doubt count in a candidate's favour.
constexpr float optimism = 1.0F;

}  // namespace

Search::Search(std::span<const Point> points, std::uint64_t seed)
    : axes_(points.front().size()),
      places_(points.size() * axes_),
      random_(seed),
      open_(points.size()),
      times_(points.size()),
      variances_(points.size(), 1) {
  std::iota(open_.begin(), open_.end(), 0);
  int varied = 0;
  for (std::size_t axis = 0; axis < axes_; ++axis) {
    std::set<std::int64_t> distinct;
    for (const Point& point : points) distinct.insert(point[axis]);
    if (distinct.size() == 1) continue;
    ++varied;
    const std::vector values(distinct.begin(), distinct.end());
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto rank = std::ranges::lower_bound(values, points[i][axis]) - values.begin();
      places_[i * axes_ + axis] = static_cast<float>(rank) / static_cast<float>(values.size() - 1);
    }
  }
  decay_ = reach / static_cast<float>(std::max(varied, 1));
}

/// To differ at all counts for half, since a value's neighbour may well be a cliff.
float Search::likeness(std::size_t one, std::size_t other) const {
  float distance = 0;
  for (std::size_t axis = 0; axis < axes_; ++axis) {
    const float gap = std::abs(places_[one * axes_ + axis] - places_[other * axes_ + axis]);
    if (gap != 0) distance += (1 + gap) / 2;
  }
  return std::exp(-decay_ * distance);
}

bool Search::take(std::size_t candidate) {
  if (std::erase(open_, candidate) == 0) return false;
  if (modelled_.size() == most_modelled) return true;
  std::vector<float> row(times_.size());
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = likeness(candidate, i);
  for (const std::vector<float>& earlier : rows_) {
    const float weight = earlier[candidate];
    for (std::size_t i = 0; i < row.size(); ++i) row[i] -= weight * earlier[i];
  }
  const float pivot = std::sqrt(variances_[candidate] + noise);
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] /= pivot;
    variances_[i] = std::max(variances_[i] - row[i] * row[i], 0.0F);
  }
  modelled_.push_back(candidate);
  rows_.push_back(std::move(row));
  pivots_.push_back(pivot);
  return true;
}

void Search::tell(std::size_t candidate, std::optional<double> time) {
  times_[candidate] = time.value_or(std::numeric_limits<double>::infinity());
}

/// For each that is modelled, and NaN until its time is known. A score is the logarithm of a rank,
/// so that the quick ones are far apart, and no slow one can outweigh them.
std::vector<float> Search::scores() const {
  std::vector<double> known;
  for (const std::size_t candidate : modelled_) {
    if (const std::optional<double>& time = times_[candidate]) known.push_back(*time);
  }
  std::ranges::sort(known);
  std::vector<float> all;
  for (const std::size_t candidate : modelled_) {
    const std::optional<double>& time = times_[candidate];
    const auto rank = time ? std::ranges::upper_bound(known, *time) - known.begin() : 0;
    // Over any number of ranks, these have about the mean 0 and the variance 1.
    all.push_back(time ? 1 + std::log(static_cast<float>(rank) / static_cast<float>(known.size()))
                       : NAN);
  }
  return all;
}

/// By candidate. One that is under way is taken to do just as it is expected to.
std::vector<float> Search::predict() const {
  const std::vector<float> score = scores();
  std::vector<float> means(times_.size());
  for (std::size_t j = 0; j < modelled_.size(); ++j) {
    if (std::isnan(score[j])) continue;
    const float surprise = (score[j] - means[modelled_[j]]) / pivots_[j];
    for (std::size_t i = 0; i < means.size(); ++i) means[i] += surprise * rows_[j][i];
  }
  return means;
}

/// An author's values tend to lie to either side of the good ones, so this is the most central of
/// three at random.
std::size_t Search::guess() {
  const auto eccentricity = [&](std::size_t candidate) {
    float sum = 0;
    for (const float place : std::span(places_).subspan(candidate * axes_, axes_)) {
      sum += std::abs(place - 0.5F);
    }
    return sum;
  };
  const std::array drawn{random_.among(open_), random_.among(open_), random_.among(open_)};
  return *std::ranges::min_element(drawn, {}, eccentricity);
}

std::optional<std::size_t> Search::next() {
  if (open_.empty()) return std::nullopt;
  std::size_t chosen = guess();
  const auto is_known = [](const std::optional<double>& time) { return time.has_value(); };
  if (std::ranges::count_if(times_, is_known) >= blind_trials) {
    const std::vector<float> means = predict();
    const auto hope = [&](std::size_t i) { return means[i] - optimism * std::sqrt(variances_[i]); };
    for (const std::size_t candidate : open_) {
      if (hope(candidate) < hope(chosen)) chosen = candidate;
    }
  }
  take(chosen);
  return chosen;
}

}  // namespace kerndock::tuning
