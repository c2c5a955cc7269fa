#include "compile/infer/search.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/fail.hpp"

namespace kerndock::compile {
namespace {

constexpr Symbols thread_indices = ptx::all_axes(ptx::symbol::thread);
constexpr Symbols block_sizes = ptx::all_axes(ptx::symbol::block_size);
constexpr std::size_t most_grids = 16;
constexpr std::string_view open_block =
    "its results depend on the block, which the code doesn't fix";

class Solver {
 public:
  /// With `is_launched`, the block in `rules` is the file's choice, and the code may suit others.
  Solver(Specimen& specimen, const image::LaunchRules& rules, bool is_launched = false)
      : specimen_(specimen), clues_(specimen.clues), rules_(rules), is_launched_(is_launched) {}

  Solution solve() {
    refuse_the_hopeless();
    grids_ = propose_grids(clues_);
    grids_.resize(std::min(grids_.size(), most_grids));
    // A parameter that only chooses what to do is better left as data, so that every choice is
    // followed. But it may be the bound of a loop.
    const Symbols sure = (clues_.in_addresses | clues_.in_guards) & ~ptx::launch_symbols;
    const Symbols others = clues_.in_comparisons & ~sure & ~ptx::launch_symbols;
    std::vector<Symbols> additions{0};
    for (const Symbol one : each_of(others)) additions.push_back(ptx::only(one));
    if (std::popcount(others) > 1) additions.push_back(others);
    for (const Symbols added : additions) {
      if (std::optional<Solution> solution = try_sizes(sure | added)) return std::move(*solution);
      if (misfit_.stage != Misfit::Stage::data) break;
    }
    fail(Code::unsupported, "{}", misfit_.reason);
  }

 private:
  void refuse_the_hopeless() const {
    const Symbols used = clues_.used;
    const auto& parameters = specimen_.usage.parameters;
    if (rules_.cluster || rules_.needs_cluster) fail(Code::unsupported, "it runs in clusters");
    if (std::none_of(parameters.begin(), parameters.end(),
                     std::mem_fn(&ptx::ParameterUsage::is_written))) {
      fail(Code::unsupported, "it writes no buffer, so nothing says how many threads it needs");
    }
    if ((clues_.shape_values & ptx::all_axes(ptx::symbol::grid_size)) != 0) {
      fail(Code::unsupported, "its results depend on the size of the grid");
    }
    if ((used & thread_indices) == 0 && !rules_.block &&
        ((used & block_sizes) != 0 || clues_.shuffles || clues_.uses_atomics)) {
      fail(Code::unsupported, "{}", open_block);
    }
    if (clues_.shuffles && !clues_.spans_warp &&
        (clues_.shape_work & ptx::only(ptx::symbol::block_size)) != 0 && !clues_.uses_shared) {
      // Its rows may be as long as the lanes that it sums.
      fail(Code::unsupported, "{}", open_block);
    }
  }

  std::optional<Solution> try_sizes(Symbols sizes) {
    misfit_ = {};
    specimen_.sizes = sizes;
    for (const bool has_long_pitches : {false, true}) {
      if (has_long_pitches && (sizes & ~clues_.in_comparisons) == 0) break;
      specimen_.has_long_pitches = has_long_pitches;
      for (const GridProposal& grid : grids_) {
        for (const BlockProposal& block : propose_blocks(clues_, grid, rules_)) {
          try {
            return attempt(grid, block);
          } catch (Misfit& misfit) {
            note(std::move(misfit));
          }
          if (is_final()) return std::nullopt;
        }
      }
    }
    if (misfit_.reason.empty()) misfit_.reason = "no usual block suits it";
    return std::nullopt;
  }

  void note(Misfit misfit) {
    if (misfit.stage == Misfit::Stage::launch) {
      misfit.reason =
          text("no geometry that was tried suits it: in the likeliest, {}", misfit.reason);
    }
    if (misfit_.reason.empty() || misfit.stage > misfit_.stage) misfit_ = std::move(misfit);
  }

  /// Where a kernel adapts to its block, only a shared array or a bound can single one out.
  [[nodiscard]] bool is_final() const {
    return misfit_.stage >= Misfit::Stage::sizes ||
           (misfit_.reason == open_block && (clues_.used & block_sizes) != 0 &&
            specimen_.slice.shared_sizes.size() == 1 && !rules_.largest_block);
  }

  Solution attempt(const GridProposal& grid, const BlockProposal& block) {
    const Experiment experiment(specimen_, grid, block);
    Solution solution{grid, block, false, experiment.findings(), {}};
    const auto gives_unnamed = [](const Findings::Buffer& buffer) {
      const std::vector<Polynomial>& sizes = buffer.extents.sizes;
      return !sizes.empty() && sizes.front() == Polynomial::of(ptx::symbol::unnamed);
    };
    const auto& buffers = solution.findings.buffers;
    if (((symbols_of(grid) | block[0].symbols()) & ptx::only(ptx::symbol::unnamed)) != 0 &&
        std::none_of(buffers.begin(), buffers.end(), gives_unnamed)) {
      throw Misfit{"no parameter or buffer says how many threads it needs"};
    }
    if (couples_threads(grid) && has_flat_rows(grid)) {
      throw Misfit{"its blocks may be meant to be rows, whose length the code doesn't fix",
                   Misfit::Stage::choice};
    }
    try {
      if (!rules_.block || is_launched_) weigh_neighbours(solution);
    } catch (const Misfit&) {
      if (!is_launched_) throw;
    }
    solution.rules = find_size_rules(experiment);
    const bool takes_rows =
        (clues_.used & block_sizes) != 0 && (symbols_of(grid) & block_sizes) == 0;
    if (takes_rows && clues_.uses_shared && needs_longer_block(experiment, solution.rules)) {
      throw Misfit{std::string(open_block), Misfit::Stage::choice};
    }
    return solution;
  }

  /// A block is settled if no other suits the kernel, or if the others give the same results.
  void weigh_neighbours(Solution& solution) const {
    bool all_suit = true;
    bool some_suit = false;
    bool larger_suits = false;
    for (const BlockProposal& other : neighbours_of(solution.block)) {
      const std::optional<Findings> findings = findings_with(solution.grid, other);
      all_suit = all_suit && findings;
      if (!findings) continue;
      if (!do_the_same(*findings, solution.findings)) {
        throw Misfit{std::string(open_block), Misfit::Stage::choice};
      }
      some_suit = true;
      larger_suits = larger_suits || threads_in(other) > threads_in(solution.block);
    }
    if (some_suit && depends_on_block(solution) && !is_evident(solution, larger_suits)) {
      throw Misfit{std::string(open_block), Misfit::Stage::choice};
    }
    solution.is_tunable = all_suit && (clues_.used & block_sizes) != 0 && !clues_.uses_shared &&
                          !clues_.uses_warps && !couples_threads(solution.grid) &&
                          needs_no_spare_threads(solution);
  }

  /// Where no size gives an axis its threads, the block's spare ones may have hidden too few.
  [[nodiscard]] bool needs_no_spare_threads(const Solution& solution) const {
    BlockProposal least = solution.block;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if ((solution.grid[axis].blocks.symbols() & size_symbols) == 0) least[axis] = Polynomial(1);
    }
    if (least == solution.block) return true;
    const std::int64_t steps = specimen_.steps_left;  // The trials that follow need them more.
    const std::optional<Findings> findings = findings_with(solution.grid, least);
    specimen_.steps_left = steps;
    return findings && do_the_same(*findings, solution.findings);
  }

  /// A shared array or a bound gives only the largest block. That one will do for totals, and for
  /// an output of each block, but it would be a guess at which elements belong together.
  [[nodiscard]] bool is_evident(const Solution& solution, bool larger_suits) const {
    for (const Findings::Buffer& buffer : solution.findings.buffers) {
      if (buffer.has_plain_writes && (buffer.extents.symbols() & size_symbols) != 0) return false;
    }
    const std::int64_t threads = threads_in(solution.block);
    return (!larger_suits && solution.findings.static_shared_places >= threads) ||
           (rules_.largest_block && image::LaunchRules::product(*rules_.largest_block) == threads &&
            clues_.uses_shared);
  }

  [[nodiscard]] std::optional<Findings> findings_with(const GridProposal& grid,
                                                      const BlockProposal& block) const {
    try {
      if (is_plausible(clues_, block)) return Experiment(specimen_, grid, block).findings();
    } catch (const Misfit&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  /// Where no size shows what is to be covered, more threads must have nothing more to do.
  static bool do_the_same(const Findings& a, const Findings& b) {
    const auto is_constant = [](const Findings::Buffer& buffer) {
      return buffer.extents.symbols() == 0;
    };
    if (std::all_of(a.buffers.begin(), a.buffers.end(), is_constant) &&
        a.buffer_accesses != b.buffer_accesses) {
      return false;
    }
    return std::equal(
        a.buffers.begin(), a.buffers.end(), b.buffers.begin(),
        [](const auto& one, const auto& other) { return one.extents == other.extents; });
  }

  /// Whether a block's size decides which elements meet, as in a scan of each block.
  [[nodiscard]] bool couples_threads(const GridProposal& grid) const {
    const Symbols tiled = symbols_of(grid) & block_sizes;
    // A thread's index is six symbols before the size that bounds it.
    const Symbols of_axes = tiled | tiled >> 6 | ptx::all_axes(ptx::symbol::block);
    return tiled != 0 && (clues_.uses_shared || (clues_.shape_work & of_axes) != 0);
  }

  /// As in `i < rows * cols`.
  [[nodiscard]] static bool has_flat_rows(const GridProposal& grid) {
    return std::any_of(grid.begin(), grid.end(), [](const GridAxis& axis) {
      return std::popcount(axis.blocks.symbols() & ~ptx::launch_symbols) > 1;
    });
  }

  /// A total that atomics make doesn't. An output for each block has `grid.x` in its extents, which
  /// says all there is to say, unless no bound shows that the blocks aren't meant as rows.
  [[nodiscard]] bool depends_on_block(const Solution& solution) const {
    const bool is_tiled = (symbols_of(solution.grid) & block_sizes) != 0;
    const Symbols shaping =
        thread_indices | block_sizes | (is_tiled ? ptx::all_axes(ptx::symbol::block) : 0);
    if ((clues_.shape_values & shaping) != 0 && (clues_.used & block_sizes) != 0) return true;
    const auto& buffers = solution.findings.buffers;
    return couples_threads(solution.grid) &&
           std::any_of(buffers.begin(), buffers.end(), [&](const Findings::Buffer& buffer) {
             return buffer.has_plain_writes &&
                    ((buffer.extents.symbols() & ptx::launch_symbols) == 0 ||
                     (symbols_of(solution.grid) & ptx::only(ptx::symbol::unnamed)) != 0);
           });
  }

  Specimen& specimen_;
  const ptx::Clues& clues_;
  const image::LaunchRules& rules_;
  bool is_launched_;
  std::vector<GridProposal> grids_;
  /// The first, unless a later one says more.
  Misfit misfit_;
};

}  // namespace

Solution solve(Specimen& specimen, const image::LaunchRules& rules,
               std::span<const image::LaunchRules::Axes> launched) {
  if (launched.empty() || rules.block) return Solver(specimen, rules).solve();
  const std::int64_t steps = specimen.steps_left;
  std::optional<Solution> unaided;
  try {
    unaided = Solver(specimen, rules).solve();
    const auto is_it = [&](const auto& block) { return block_with(block) == unaided->block; };
    // A block that is as long as a row covers whatever row the file has.
    if (threads_in(unaided->block) == 0 || std::any_of(launched.begin(), launched.end(), is_it)) {
      return std::move(*unaided);
    }
  } catch (const Error& error) {
    if (error.code() == Code::interrupted || launched.size() > 1) throw;
  }
  const bool adapts = unaided && unaided->is_tunable;
  if (launched.size() > 1) {
    if (adapts) return std::move(*unaided);
    fail(Code::unsupported, "the file launches it with several blocks");
  }
  image::LaunchRules settled = rules;
  settled.block = launched.front();
  specimen.steps_left = steps;
  try {
    return Solver(specimen, settled, true).solve();
  } catch (const Error& error) {
    if (error.code() == Code::interrupted || !adapts) throw;
    return std::move(*unaided);
  }
}

}  // namespace kerndock::compile
