#include "compile/infer/pointwise.hpp"

#include <algorithm>
#include <cmath>

#include "kerndock/error.hpp"

namespace kerndock::compile {
namespace {

constexpr std::int64_t longest_run = 16;

class RunTrial {
 public:
  RunTrial(Specimen& specimen, const Solution& solution, const BufferExtents& extents)
      : specimen_(specimen),
        solution_(solution),
        extents_(extents),
        experiment_(specimen, solution.grid, solution.block) {}

  [[nodiscard]] bool holds(std::int64_t run) const {
    for (const std::int64_t more : {0, 1, 2, 3, 37}) {
      const ptx::Values values = experiment_.with_geometry(sizes_with(more));
      if (!has_the_form(values, run) || !keeps_to_runs(values, run)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] bool is_covered(std::size_t place) const {
    return solution_.findings.buffers[place].extents == extents_;
  }

  /// Round sizes and some more, as far as the schema's conditions allow.
  [[nodiscard]] ptx::Values sizes_with(std::int64_t more) const {
    ptx::Values values = experiment_.round_sizes(0);
    for (const Symbol size : each_of(experiment_.sizes())) {
      const auto rule = std::ranges::find(solution_.rules, size, &SizeRule::size);
      const bool has_rule = rule != solution_.rules.end();
      const std::int64_t larger = values[size] + more * (has_rule ? rule->multiple_of : 1);
      if (!has_rule || larger <= rule->most.value_or(larger)) values[size] = larger;
    }
    return values;
  }

  /// This covers the ways that no launch here takes.
  [[nodiscard]] bool has_the_form(ptx::Values values, std::int64_t run) const {
    const std::int64_t block = values[ptx::symbol::block_size];
    values[ptx::symbol::thread] = 5;
    values[ptx::symbol::block] = 3;
    values[ptx::symbol::grid_size] = 11;
    const auto is_own = [&](const Polynomial& offset) {
      const double beyond = offset.at(values) - static_cast<double>(run * (3 * block + 5));
      return (offset.symbols() & ~ptx::launch_symbols) == 0 &&
             std::fmod(beyond, static_cast<double>(run * 11 * block)) == 0;
    };
    for (std::size_t place = 0; place < specimen_.element_sizes.size(); ++place) {
      if (is_covered(place) && !std::ranges::all_of(specimen_.clues.offsets[place], is_own)) {
        return false;
      }
    }
    return true;
  }

  /// All other scalars count as data, so every choice that they make is followed.
  [[nodiscard]] bool keeps_to_runs(const ptx::Values& values, std::int64_t run) const {
    const ptx::Footprint footprint = ptx::footprint_of(specimen_.slice,
                                                       {.values = values,
                                                        .known = extents_.symbols(),
                                                        .element_sizes = specimen_.element_sizes,
                                                        .run = run},
                                                       specimen_.steps_left);
    for (std::size_t place = 0; place < footprint.buffers.size(); ++place) {
      if (is_covered(place) && footprint.buffers[place].strays_from_run) return false;
    }
    return footprint.flaw.what.empty();
  }

  Specimen& specimen_;
  const Solution& solution_;
  const BufferExtents& extents_;
  Experiment experiment_;
};

/// Those of all the buffers that it may write, if they are the same, and have no gaps.
const BufferExtents* find_the_extent(const Specimen& specimen, const Solution& solution) {
  const BufferExtents* found = nullptr;
  for (std::size_t place = 0; place < specimen.element_sizes.size(); ++place) {
    if (specimen.element_sizes[place] == 0 || specimen.usage.parameters[place].is_only_read())
      continue;
    const BufferExtents& extents = solution.findings.buffers[place].extents;
    if (extents.pitch || (found != nullptr && extents != *found)) return nullptr;
    found = &extents;
  }
  return found;
}

}  // namespace

std::optional<std::int64_t> find_pointwise_run(Specimen& specimen, const Solution& solution) try {
  const ptx::Clues& clues = specimen.clues;
  const BufferExtents* extents = find_the_extent(specimen, solution);
  if (extents == nullptr || axes_of(solution.grid) != 1 || axes_of(solution.block) != 1 ||
      clues.uses_shared || clues.uses_warps) {
    return std::nullopt;
  }
  // With a block that may be changed, a thread's index must follow it.
  const RunTrial trial(specimen, solution, *extents);
  Solution other = solution;
  if (solution.is_tunable) other.block = block_with({96, 1, 1});
  for (std::int64_t run = 1; run <= longest_run; ++run) {
    if (trial.holds(run) && RunTrial(specimen, other, *extents).holds(run)) return run;
  }
  return std::nullopt;
} catch (const Misfit&) {
  return std::nullopt;
} catch (const Error& error) {
  if (error.code() == Code::interrupted) throw;
  return std::nullopt;
}

}  // namespace kerndock::compile
