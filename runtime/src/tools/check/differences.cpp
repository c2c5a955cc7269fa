#include "tools/check/differences.hpp"

#include <algorithm>
#include <cmath>

namespace kerndock::tools::check {
namespace {

/// Errors of the outputs, as one error of their sum. That they happen to cancel is not trusted.
class ErrorSum {
 public:
  void add(double error) {
    sum_ += error;
    squares_ += error * error;
  }
  [[nodiscard]] double size() const { return std::max(std::abs(sum_), std::sqrt(squares_)); }

 private:
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace

void Loss::add(const Reals& values, const Reals& gradient, Element element) {
  const Precision own = precision_of(element);
  precision.lower_to(own);
  // An output that is small by chance has been through the same arithmetic as the rest.
  const double typical = typical_size(values);
  typical_output = std::max(typical_output, typical * typical_size(gradient));
  typical_grain = std::max(typical_grain, own.epsilon * typical * typical_size(gradient));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_hole = !std::isfinite(values[i]);
    const double grain = own.epsilon * std::max(std::abs(values[i]), typical) + own.tiny;
    has_holes = has_holes || is_hole;
    outputs.push_back(values[i]);
    weights.push_back(is_hole ? 0 : gradient[i]);
    grains.push_back(is_hole ? 0 : std::abs(gradient[i]) * grain);
  }
}

/// What one step of one element does to each weighted output.
struct Differences::Sample {
  double length = 0;
  Reals slopes;
  Reals bends;  ///< The slope to the right, less that to the left.

  /// The most that the loss moves with any one output.
  [[nodiscard]] double movement() const {
    double most = 0;
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      most = std::max(most, std::abs(slopes[i]) + std::abs(bends[i]) / 2);
    }
    return most * length;
  }
};

/// What two samples in a row say.
struct Differences::Rung {
  double length;
  double slope;
  double discord;  ///< Between them, as a change in the loss.
};

Differences::Differences(Function function, Point point, const Loss& loss)
    : function_(std::move(function)),
      point_(std::move(point)),
      loss_(loss),
      radius_(std::isfinite(point_.high - point_.low) ? (point_.high - point_.low) / 2 : 1),
      precision_(precision_of(point_.element)) {
  precision_.lower_to(loss.precision);
}

bool Differences::is_faint(double slope) const {
  return std::abs(slope) * radius_ <= 1e-3 * loss_.typical_output;
}

// In f32 that is just short of how near seeded values come to 0, and to their range's ends.
double Differences::joint_length() const { return 0.6 * std::sqrt(precision_.epsilon) * radius_; }

std::optional<Differences::Step> Differences::step(std::size_t index, double length) const {
  const double middle = point_.values[index];
  const Step made{index, round_to(point_.element, middle - length),
                  round_to(point_.element, middle + length)};
  const auto will_do = [&](double end) {
    return end != middle && point_.low <= end && end <= point_.high;
  };
  return will_do(made.from) && will_do(made.to) ? std::optional(made) : std::nullopt;
}

/// Across nearly all of the range that the values were drawn from.
Differences::Step Differences::sweep(std::size_t index) const {
  const double middle = std::isfinite(point_.high - point_.low) ? point_.low + radius_ : 0;
  const double length = radius_ * 15 / 16;
  return {index, round_to(point_.element, middle - length),
          round_to(point_.element, middle + length)};
}

bool Differences::is_visible(std::size_t index) const {
  const Step across = sweep(index);
  const auto [value, error] = rise({&across, 1});
  return std::isfinite(value) && std::abs(value) * std::cbrt(precision_.epsilon) > error;
}

Differences::Reach Differences::reach(std::size_t index) const {
  const Step across = sweep(index);
  bool moves_finite = false;
  // A NaN hides what feeds it, but may go if every element has the value of this one.
  std::vector<bool> is_hidden(loss_.outputs.size(), true);
  for (Reals values : {point_.values, Reals(point_.values.size(), point_.values[index])}) {
    const Reals before = function_(values);
    for (const double end : {across.from, across.to}) {
      values[index] = end;
      const Reals after = function_(values);
      for (std::size_t i = 0; i < after.size(); ++i) {
        if (std::isnan(before[i]) && std::isnan(after[i])) continue;
        is_hidden[i] = false;
        if (before[i] == after[i]) continue;
        if (!std::isfinite(loss_.outputs[i])) return Reach::feeds_hole;
        moves_finite = true;
      }
    }
  }
  const bool is_clear = moves_finite && std::ranges::count(is_hidden, true) == 0;
  return is_clear ? Reach::clear_of_holes : Reach::unknown;
}

Reals Differences::outputs_at(std::span<const Step> steps, double Step::*end) const {
  Reals values = point_.values;
  for (const Step& each : steps) values[each.index] = each.*end;
  return function_(values);
}

Differences::Estimate Differences::rise(std::span<const Step> steps) const {
  const Reals before = outputs_at(steps, &Step::from);
  const Reals after = outputs_at(steps, &Step::to);
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (loss_.weights[i] == 0 || before[i] == after[i]) continue;
    sum += loss_.weights[i] * (after[i] - before[i]);
    squares += loss_.grains[i] * loss_.grains[i];
  }
  return {sum, std::sqrt(squares)};
}

std::optional<Differences::Estimate> Differences::glance(std::size_t index, double share) const {
  const std::optional<Step> one = step(index, share * std::cbrt(precision_.epsilon) * radius_);
  if (!one) return std::nullopt;
  const auto [value, error] = rise({&*one, 1});
  if (!std::isfinite(value)) return std::nullopt;
  return Estimate{value / (one->to - one->from), error / (one->to - one->from)};
}

std::optional<Differences::Sample> Differences::sample(std::size_t index, double length) const {
  const std::optional<Step> one = step(index, length);
  if (!one) return std::nullopt;
  const Reals before = outputs_at({&*one, 1}, &Step::from);
  const Reals after = outputs_at({&*one, 1}, &Step::to);
  Sample made{(one->to - one->from) / 2, Reals(before.size()), Reals(before.size())};
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (loss_.weights[i] == 0) continue;
    const double left = (loss_.outputs[i] - before[i]) / (point_.values[index] - one->from);
    const double right = (after[i] - loss_.outputs[i]) / (one->to - point_.values[index]);
    if (!std::isfinite(right - left)) return std::nullopt;
    made.slopes[i] = loss_.weights[i] * (after[i] - before[i]) / (2 * made.length);
    made.bends[i] = loss_.weights[i] * (right - left);
  }
  return made;
}

/// Between a step that moves nothing and one that does, the least that the loss can move. That is
/// about 0 at the foot of a ramp, but not where the function rounds more coarsely than its outputs.
double Differences::least_movement(std::size_t index, double flat, Sample moving) const {
  constexpr int halvings = 10;
  for (int i = 0; i < halvings && moving.movement() > loss_.typical_grain; ++i) {
    std::optional<Sample> middle = sample(index, (flat + moving.length) / 2);
    if (!middle) break;
    if (middle->movement() == 0) {
      flat = middle->length;
    } else {
      moving = std::move(*middle);
    }
  }
  return moving.movement();
}

std::vector<Differences::Estimate> Differences::study(std::size_t index) const {
  // Not a power of two, so that no two steps round alike.
  constexpr double shrink = 2.3;
  constexpr int most_rungs = 24;
  const double shortest = 2 * precision_of(point_.element).epsilon *
                          std::max(std::abs(point_.values[index]), radius_ / 1024);

  std::vector<Rung> rungs;
  std::vector<bool> has_moved(loss_.outputs.size());
  std::optional<Sample> last;
  double quantum = 0;
  for (int rung = 0; rung < most_rungs; ++rung) {
    const double length = radius_ / 2 / std::pow(shrink, rung);
    if (length <= shortest) break;
    std::optional<Sample> next = sample(index, length);
    if (next && last && next->length < last->length) {
      // On a smooth curve, a slope's error shrinks as the step's square, and a bend as the step.
      // What is left of a bend is a kink, whose sides are half of it from their mean.
      const double ratio = last->length / next->length;
      double slope = 0;
      ErrorSum drift;
      ErrorSum kink;
      for (std::size_t i = 0; i < has_moved.size(); ++i) {
        const double change = next->slopes[i] - last->slopes[i];
        slope += next->slopes[i] + change / (ratio * ratio - 1);
        drift.add(change);
        kink.add((ratio * next->bends[i] - last->bends[i]) / (ratio - 1) / 2);
        has_moved[i] = has_moved[i] || last->slopes[i] != 0 || change != 0;
      }
      rungs.push_back({next->length, slope, std::max(drift.size(), kink.size()) * next->length});
      if (next->movement() == 0 && last->movement() != 0) {
        quantum = std::max(quantum, least_movement(index, next->length, *last));
      }
    }
    last = std::move(next);
  }
  return with_errors(rungs, has_moved, quantum);
}

/// Noise is the same at every step, so what shorter steps show of it counts for the longer ones.
std::vector<Differences::Estimate> Differences::with_errors(std::span<const Rung> rungs,
                                                            const std::vector<bool>& has_moved,
                                                            double quantum) const {
  // A sum that is kept in a coarse type may swallow even the longest step.
  const bool is_reduction = point_.values.size() > loss_.outputs.size();
  if (precision_.is_coarse() && is_reduction && std::ranges::count(has_moved, true) == 0) return {};

  double squares = 0;
  for (std::size_t i = 0; i < has_moved.size(); ++i) {
    if (has_moved[i]) squares += loss_.grains[i] * loss_.grains[i];
  }
  // An output may have moved by less than it can show.
  const double hidden = squares == 0 ? std::ranges::max(loss_.grains) : loss_.typical_grain;
  const double rounding = std::max(std::sqrt(squares), hidden);

  constexpr double margin = 3;
  constexpr std::size_t fewest_witnesses = 3;
  std::vector<Estimate> estimates;
  double discord = 0;
  for (std::size_t count = 1; count <= rungs.size(); ++count) {
    const Rung& rung = rungs[rungs.size() - count];
    discord = std::max(discord, rung.discord);
    // Beyond rounding, discord may mean that the steps stride over waves or stairs.
    const double error = (margin * discord + std::max(rounding, quantum)) / rung.length;
    const bool overshoots = discord > margin * rounding && error > 0.05 * std::abs(rung.slope);
    if (count < fewest_witnesses || overshoots) continue;
    estimates.push_back({rung.slope, error});
  }
  return estimates;
}

}  // namespace kerndock::tools::check
