#pragma once

// Central differences of a weighted sum of a function's outputs, each with its error.

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "tools/check/reals.hpp"

namespace kerndock::tools::check {

/// The sum. Its weights are the outputs' gradients.
struct Loss {
  Reals outputs;  ///< At the point.
  Reals weights;
  /// How far the rounding of each output may move the sum.
  Reals grains;
  // Of the outputs' typical sizes and of their typical grains, the greatest in any buffer.
  double typical_output = 0;
  double typical_grain = 0;
  Precision precision;
  /// Whether some output isn't finite. It has no weight.
  bool has_holes = false;

  void add(const Reals& values, const Reals& gradient, Element element);
};

/// The input that is varied.
struct Point {
  Reals values;
  Element element = Element::f32;
  /// No step leaves this range.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

class Differences {
 public:
  /// From values for the input to the loss's outputs.
  using Function = std::function<Reals(const Reals&)>;

  struct Estimate {
    double value = 0;
    double error = 0;
  };

  /// Two values for one element, on either side of its own, which its type can hold.
  struct Step {
    std::size_t index = 0;
    double from = 0;
    double to = 0;
  };

  /// How an element stands to the loss's holes.
  enum class Reach { feeds_hole, clear_of_holes, unknown };

  /// `loss` must outlive it.
  Differences(Function function, Point point, const Loss& loss);

  [[nodiscard]] const Loss& loss() const { return loss_; }

  /// One element's slope, from two calls, with that `share` of the usual step. Its error is that of
  /// rounding the outputs alone, and so is 0 if none changed.
  [[nodiscard]] std::optional<Estimate> glance(std::size_t index, double share = 1) const;
  /// The same at ever smaller steps, with errors that take in curvature, kinks and noise too. At a
  /// kink, each spans the slopes of both sides. There may be none.
  [[nodiscard]] std::vector<Estimate> study(std::size_t index) const;

  /// Whether a slope would move the outputs by almost nothing over the whole range.
  [[nodiscard]] bool is_faint(double slope) const;

  /// Whether an element moves the loss so far over its range that a glance would see such a slope.
  [[nodiscard]] bool is_visible(std::size_t index) const;
  /// It is clear only if it moves a finite output somewhere in its range, and never a hole.
  [[nodiscard]] Reach reach(std::size_t index) const;

  /// How long a step may be when many elements take one at once. Few will then cross a kink.
  [[nodiscard]] double joint_length() const;
  /// Empty if it leaves the range, or is lost in rounding. `length` may be negative.
  [[nodiscard]] std::optional<Step> step(std::size_t index, double length) const;
  /// How much the loss rises over all of them at once, with the error of a glance.
  [[nodiscard]] Estimate rise(std::span<const Step> steps) const;

 private:
  struct Sample;
  struct Rung;

  [[nodiscard]] Step sweep(std::size_t index) const;
  [[nodiscard]] Reals outputs_at(std::span<const Step> steps, double Step::*end) const;
  [[nodiscard]] std::optional<Sample> sample(std::size_t index, double length) const;
  [[nodiscard]] std::vector<Estimate> with_errors(std::span<const Rung> rungs,
                                                  const std::vector<bool>& has_moved,
                                                  double quantum) const;
  [[nodiscard]] double least_movement(std::size_t index, double flat, Sample moving) const;

  Function function_;
  Point point_;
  const Loss& loss_;
  double radius_;        ///< Of the range that the values were drawn from.
  Precision precision_;  ///< The worse of the input's and the outputs'.
};

}  // namespace kerndock::tools::check
