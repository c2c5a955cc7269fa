#include "compile/infer/pointwise.hpp"

#include <algorithm>
#include <array>

#include "kerndock/error.hpp"
#include "ptx/analysis/residues.hpp"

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
    const auto values_with = [&](std::int64_t more) {
      return experiment_.with_geometry(sizes_with(more));
    };
    return has_the_form(values_with(0)[ptx::symbol::block_size], run) &&
           std::ranges::all_of(std::array{0, 1, 2, 3, 37}, [&](std::int64_t more) {
             return keeps_to_runs(values_with(more), run);
           });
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

  /// This covers the sizes and the ways that no launch here has. It follows one thread, whose
  /// numbers have nothing in common.
  [[nodiscard]] bool has_the_form(std::int64_t block, std::int64_t run) const {
    std::map<std::string_view, std::int64_t> given{
        {"%tid.x", 5}, {"%ctaid.x", 3}, {"%ntid.x", block}, {"%nctaid.x", 11}};
    for (std::size_t place = 0; place < specimen_.element_sizes.size(); ++place) {
      if (specimen_.element_sizes[place] != 0) given[specimen_.kernel->parameters[place].name] = 0;
    }
    for (std::size_t place = 0; place < specimen_.element_sizes.size(); ++place) {
      const std::int64_t bytes = run * specimen_.element_sizes[place];
      if (bytes == 0 || !is_covered(place)) continue;
      const std::int64_t first = (3 * block + 5) * bytes;
      const ptx::Residues residues(*specimen_.body, given, 11 * block * bytes);
      if (!stays_within(residues, place, first, first + bytes)) return false;
    }
    return true;
  }

  [[nodiscard]] bool stays_within(const ptx::Residues& residues, std::size_t place,
                                  std::int64_t first, std::int64_t end) const {
    for (const auto& [instruction, accesses] : specimen_.usage.accesses) {
      for (const ptx::Access& access : accesses) {
        if (!access.bases.contains(place)) continue;
        const std::optional<ptx::Residues::Values> offsets = residues.of(*access.address);
        if (!offsets || offsets->empty() || *offsets->begin() < first ||
            *offsets->rbegin() + std::max<std::int64_t>(access.bytes, 1) > end) {
          return false;
        }
      }
    }
    return !specimen_.usage.parameters[place].escapes;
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
    if (specimen.element_sizes[place] == 0 || specimen.usage.parameters[place].is_only_read()) {
      continue;
    }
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
