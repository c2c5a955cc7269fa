// Judging a gradient by finite differences, on functions whose derivatives are known.

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/checks.hpp"
#include "tools/check/audit.hpp"

namespace kerndock::test {
namespace {

using namespace tools::check;

constexpr std::uint64_t seeds = 20;

struct Curve {
  std::string name;
  float (*value)(float);
  double (*slope)(double);
};

const std::vector<Curve> smooth_curves{
    {"exp", [](float x) { return std::exp(x); }, [](double x) { return std::exp(x); }},
    {"1 / x", [](float x) { return 1 / x; }, [](double x) { return -1 / (x * x); }},
    {"sqrt", [](float x) { return std::sqrt(x); }, [](double x) { return 0.5 / std::sqrt(x); }},
    {"log", [](float x) { return std::log(x); }, [](double x) { return 1 / x; }},
    {"abs", [](float x) { return std::abs(x); }, [](double x) { return x < 0 ? -1.0 : 1.0; }}};

const std::vector<Curve> rough_curves{
    {"steep", [](float x) { return std::exp(10 * x); },
     [](double x) { return 10 * std::exp(10 * x); }},
    {"waves", [](float x) { return std::sin(1000 * x); },
     [](double x) { return 1000 * std::cos(1000 * x); }},
    {"cancelling", [](float x) { return x * x + 4000 - 4000; }, [](double x) { return 2 * x; }},
    {"offset", [](float x) { return 1e5F + x; }, [](double) { return 1.0; }},
    {"stairs", [](float x) { return std::floor(12 * x); }, [](double) { return 0.0; }},
    {"saw", [](float x) { return std::abs(16 * x - std::round(16 * x)); },
     [](double x) { return 16 * x < std::round(16 * x) ? -16.0 : 16.0; }},
    {"norm of one", [](float x) { return x / std::sqrt(x * x + 1e-6F); },
     [](double x) { return 1e-6 / std::pow(x * x + 1e-6, 1.5); }}};

/// `spoil` may change the true gradient. Some values are at 0, or very near it.
Audit audit_of(
    const Curve& curve, Element element, std::size_t count, std::uint64_t seed,
    const std::function<void(Reals&)>& spoil = [](Reals&) {}, std::int64_t cost = 0) {
  Random random(seed);
  Point point{{}, element};
  Reals weights;
  for (std::size_t i = 0; i < count; ++i) {
    const double x = static_cast<double>(random.between(-4096, 4096)) / 4096;
    point.values.push_back(round_to(element, i % 8 == 1 ? x / 512 : i == 2 ? 0 : x));
    weights.push_back(round_to(element, random_weight(random)));
  }
  const auto function = [&](Reals values) {
    for (double& x : values) x = round_to(element, curve.value(static_cast<float>(x)));
    return values;
  };
  Loss loss;
  loss.add(function(point.values), weights, element);
  Claim claim{{}, element, precision_of(element).tolerance, [](std::size_t) { return 0.0; }};
  for (std::size_t i = 0; i < count; ++i) {
    claim.gradient.push_back(round_to(element, loss.weights[i] * curve.slope(point.values[i])));
  }
  spoil(claim.gradient);
  return audit(claim, Differences(function, point, loss), cost, random);
}

TEST_CASE("a true derivative is never called wrong") {
  for (const auto* curves : {&smooth_curves, &rough_curves}) {
    for (const Curve& curve : *curves) {
      for (const Element element : {Element::f32, Element::f16, Element::bf16}) {
        for (std::uint64_t seed = 0; seed < seeds; ++seed) {
          const std::optional<Audit::Mismatch> found = audit_of(curve, element, 12, seed).mismatch;
          if (!found) continue;
          FAIL_CHECK(curve.name, " in ", to_string(schema::scalar_type(element)), " with seed ",
                     seed, ": element ", found->index, " seemed to be ", found->slope.value, " +- ",
                     found->slope.error);
        }
      }
    }
  }
  CHECK(audit_of(smooth_curves[0], Element::f32, 12, 0).is_conclusive());
}

TEST_CASE("a gradient that is 1% too large is found in f32") {
  const auto enlarge = [](Reals& gradient) {
    for (double& value : gradient) value *= 1.01;
  };
  for (const Curve& curve : smooth_curves) {
    for (std::uint64_t seed = 0; seed < seeds; ++seed) {
      CHECK_MESSAGE(audit_of(curve, Element::f32, 24, seed, enlarge).mismatch, curve.name, " ",
                    seed);
    }
  }
}

TEST_CASE("one wrong element among a thousand is found, with its true slope") {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const std::size_t index = 37 * seed + 3;
    double truth = 0;
    const auto spoil = [&](Reals& gradient) {
      truth = std::exchange(gradient[index], 1.2 * gradient[index]);
    };
    const std::int64_t cost = seed % 2 == 0 ? 0 : 1 << 20;
    const Audit found = audit_of(smooth_curves[0], Element::f32, 1000, seed, spoil, cost);
    const Audit::Mismatch mismatch = found.mismatch.value_or(Audit::Mismatch{});
    CHECK(mismatch.index == index);
    CHECK(std::abs(mismatch.slope.value - truth) <= mismatch.slope.error);
  }
}

TEST_CASE("a slope that is claimed where a clamp is flat is found") {
  const Curve unmasked{"clamp", [](float x) { return std::clamp(x, -0.6F, 0.6F); },
                       [](double) { return 1.0; }};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CHECK(audit_of(unmasked, Element::f32, 48, seed).mismatch);
  }
}

TEST_CASE("differences that rounding swallows confirm nothing") {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CHECK(!audit_of(rough_curves[3], Element::bf16, 12, seed).is_conclusive());
  }
}

TEST_CASE("zeros are confirmed where a function is flat, but not where rounding makes it so") {
  const Curve swallowed{"swallowed", [](float x) { return 1e7F + x / 10; },
                        [](double) { return 0.0; }};
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CHECK(audit_of(swallowed, Element::f32, 12, seed).agreed == 0);
    CHECK(audit_of(rough_curves[4], Element::f32, 12, seed).agreed != 0);
  }
}

TEST_CASE("one NaN where there is a slope is found among the NaNs of a square root") {
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    std::size_t index = 100;
    const auto spoil = [&](Reals& gradient) {
      // Every eighth value is too near 0 to take a step.
      while (!(std::abs(gradient[index]) < 1) || index % 8 == 1) ++index;
      gradient[index] = NAN;
    };
    const Audit found = audit_of(smooth_curves[2], Element::f32, 200, seed, spoil);
    CHECK(found.mismatch.value_or(Audit::Mismatch{}).index == index);
  }
}

TEST_CASE("a NaN for an element that feeds both a NaN and a finite output is not judged") {
  const std::vector<Differences::Function> functions{[](const Reals& x) {
                                                       return Reals{x[0], x[0] * std::sqrt(-1.0)};
                                                     },
                                                     [](const Reals& x) {
                                                       return Reals{x[0], x[0] * std::sqrt(x[1])};
                                                     }};
  for (const Differences::Function& function : functions) {
    const Point point{{0.5, -0.5}};
    Loss loss;
    loss.add(function(point.values), {1, 1}, Element::f32);
    const Claim claim{{NAN, 0}, Element::f32, 1e-3, [](std::size_t) { return 0.0; }};
    Random random(1);
    const Audit found = audit(claim, Differences(function, point, loss), 0, random);
    CHECK(!found.mismatch);
    CHECK(found.unsure == 1);
  }
}

}  // namespace
}  // namespace kerndock::test
