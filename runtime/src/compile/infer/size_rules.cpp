#include "compile/infer/size_rules.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "compile/infer/huge_sizes.hpp"

namespace kerndock::compile {
namespace {

/// A size is doubled until it passes the first, or a launch takes more steps than the second.
constexpr std::int64_t largest_size = 16384;
constexpr std::int64_t dearest_launch = 3'000'000;
/// Each value up to this is tried, since a remainder or a bit may single one out.
constexpr std::int64_t last_small_size = 16;

[[noreturn]] void refuse_size(const Experiment& experiment, const SizeRule& rule) {
  throw Misfit{text("it takes only some values of {}", experiment.specimen().names[rule.size]),
               Misfit::Stage::sizes};
}

std::int64_t find_multiple(const Experiment& experiment, const ptx::Values& values, Symbol size) {
  const std::int64_t unit = experiment.unit_of(size);
  const auto suits = [&](std::int64_t step) {
    return experiment.holds(values, size, values[size] + step, false) &&
           experiment.holds(values, size, values[size] + unit - step, false);
  };
  std::int64_t step = 1;
  while (step < unit && !suits(step)) step = unit % (2 * step) == 0 ? 2 * step : unit;
  // No power of two suits a block of 6, whose unit is 12.
  while (!std::has_single_bit(static_cast<std::uint64_t>(step)) && step % 2 == 0 &&
         suits(step / 2)) {
    step /= 2;
  }
  return step;
}

std::optional<std::int64_t> find_least(const Experiment& experiment, const ptx::Values& values,
                                       const SizeRule& rule) {
  const std::int64_t step = rule.multiple_of;
  std::optional<std::int64_t> least;
  for (std::int64_t value = -step; value <= 4 * step; value += step) {
    if (experiment.holds(values, rule.size, value, true)) {
      if (value >= 2 * step) return least;
    } else {
      least = value + step;
    }
  }
  refuse_size(experiment, rule);
}

/// With the others small, a large size is cheap, and spare threads hide the least.
ptx::Values least_sizes(const Experiment& experiment, std::span<const SizeRule> rules) {
  ptx::Values values = experiment.round_sizes({});
  for (const SizeRule& rule : rules) {
    if (!experiment.is_pitch(rule.size)) {
      values[rule.size] = std::max(rule.multiple_of, rule.least.value_or(0));
    }
  }
  return values;
}

std::optional<std::int64_t> find_most(const Experiment& experiment, const ptx::Values& values,
                                      const SizeRule& rule) {
  const Specimen& specimen = experiment.specimen();
  const std::int64_t step = rule.multiple_of;
  const auto holds = [&](std::int64_t steps) {
    return experiment.holds(values, rule.size, steps * step, true);
  };
  std::int64_t good = std::max(experiment.unit_of(rule.size), rule.least.value_or(0)) / step;
  std::int64_t bad = 0;
  for (std::int64_t cost = 0; bad == 0 && good * step < largest_size && cost < dearest_launch;) {
    cost = specimen.steps_left;
    const std::int64_t next = 2 * good + 1;
    (holds(next) ? good : bad) = next;
    cost -= specimen.steps_left;
  }
  if (bad == 0) {
    check_huge_sizes(experiment, values, rule.size);
    return std::nullopt;
  }
  while (bad - good > 1) {
    const std::int64_t middle = (good + bad) / 2;
    (holds(middle) ? good : bad) = middle;
  }
  // Only a shared array gives a size a limit that is the same whatever the others are.
  if (specimen.slice.shared_sizes.size() == 1 || holds(2 * bad) ||
      good * step < 4 * experiment.unit_of(rule.size)) {
    refuse_size(experiment, rule);
  }
  return good * step;
}

/// The values at and beside which a comparison changes, for the first thread of the second block.
std::set<std::int64_t> turning_points(const Experiment& experiment, ptx::Values values,
                                      Symbol size) {
  values = experiment.with_geometry(values);
  std::fill_n(&values[ptx::symbol::block], 3, 1);
  values[size] = 0;
  std::set<std::int64_t> points;
  for (const Polynomial& difference : experiment.specimen().clues.comparisons) {
    const double slope = difference.factor_of(size).at(values);
    if (slope == 0) continue;
    const double root = -difference.at(values) / slope;
    if (!(std::abs(root) <= 2 * static_cast<double>(experiment.unit_of(size)))) continue;
    for (const int beside : {-1, 0, 1}) points.insert(std::llround(root) + beside);
  }
  return points;
}

void try_special_values(const Experiment& experiment, const ptx::Values& values,
                        const SizeRule& rule) {
  std::set<std::int64_t> special = turning_points(experiment, values, rule.size);
  for (std::int64_t value = 1; value <= last_small_size; ++value) special.insert(value);
  for (const std::int64_t value : special) {
    const bool is_allowed = value % rule.multiple_of == 0 && value >= rule.least.value_or(value) &&
                            value <= rule.most.value_or(value);
    if (is_allowed && !experiment.holds(values, rule.size, value, true)) {
      refuse_size(experiment, rule);
    }
  }
}

}  // namespace

std::vector<SizeRule> find_size_rules(const Experiment& experiment) {
  std::vector<SizeRule> rules;
  // Each size stays odd while the later ones are tried, since their product may matter.
  ptx::Values values = experiment.round_sizes({});
  for (const Symbol size : each_of(experiment.sizes())) {
    rules.push_back({size, find_multiple(experiment, values, size)});
    values[size] += rules.back().multiple_of;
  }
  for (SizeRule& rule : rules) rule.least = find_least(experiment, values, rule);
  values = least_sizes(experiment, rules);
  for (SizeRule& rule : rules) {
    if (experiment.is_pitch(rule.size)) continue;
    rule.most = find_most(experiment, values, rule);
    try_special_values(experiment, values, rule);
  }
  return rules;
}

// What each thread does for itself grows with the block, but not with the sizes.
bool needs_longer_block(const Experiment& experiment, std::span<const SizeRule> rules) {
  const auto gain_at = [&](ptx::Values values) -> std::optional<std::int64_t> {
    values = experiment.with_geometry(values);
    std::fill_n(&values[ptx::symbol::grid_size], 3, 1);
    const std::int64_t writes = experiment.follow(values).shared_writes;
    values[ptx::symbol::block_size] *= 2;
    const ptx::Footprint longer = experiment.follow(values);
    return longer.flaw.what.empty() ? std::optional(longer.shared_writes - writes) : std::nullopt;
  };
  const ptx::Values small = least_sizes(experiment, rules);
  const std::int64_t threads = experiment.with_geometry(small)[ptx::symbol::block_size];
  const std::optional<std::int64_t> usual = gain_at(small);
  return usual && std::any_of(rules.begin(), rules.end(), [&](const SizeRule& rule) {
           ptx::Values large = small;
           large[rule.size] = rule.most.value_or(8 * threads * rule.multiple_of);
           return gain_at(large) > usual;
         });
}

}  // namespace kerndock::compile
