#include "compile/infer/grids.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"

namespace kerndock::compile {
namespace {

namespace symbol = ptx::symbol;
using ptx::all_axes;
using ptx::only;

/// As `least_constant_bound`, where a size bounds the index too.
constexpr double widest_edge = 256;

/// With the largest constant that `count_until` leaves out, as in `i < n + 4`; and with one more.
std::vector<GridAxis> with_margin(const ptx::Clues& clues, Symbol index) {
  std::vector<GridAxis> found;
  double largest = 0;
  for (const Polynomial& difference : clues.comparisons) {
    const std::optional<Polynomial> count = count_until(difference, index);
    if (!count || (difference.symbols() & size_symbols) == 0) continue;
    const Polynomial margin = Polynomial(-difference.constant()) *
                              difference.factor_of(index).inverse().value_or(Polynomial());
    if (margin.is_zero() || margin.terms().begin()->second <= largest) continue;
    const auto& [monomial, coefficient] = *count->terms().begin();
    const Polynomial exact = *count + margin;
    const Polynomial longer = exact + Polynomial(std::abs(coefficient), without_sizes(monomial));
    if (!can_be_spelled(exact) || !can_be_spelled(longer)) continue;
    largest = margin.terms().begin()->second;
    found = {{exact, true}, {longer, true}};
  }
  return found;
}

/// With one more index than `count` has. A constant one stays whole, as it will be written.
Polynomial with_one_more(const Polynomial& count) {
  const auto& [monomial, coefficient] = *count.terms().begin();
  if ((count.symbols() & size_symbols) == 0) {
    return Polynomial(std::floor(coefficient) + 1, monomial);
  }
  return count + Polynomial(std::abs(coefficient), without_sizes(monomial));
}

/// As in `i <= 999`, or `i > 999`, which is how nvcc writes `i >= 1000`.
bool includes_its_bound(const Polynomial& difference, const ptx::Clues& clues) {
  return clues.tested_for_positive.contains(difference.constant() < 0 ? difference
                                                                      : Polynomial() - difference);
}

/// From `i < n`, `i < n + 4` or `i <= n`.
std::vector<GridAxis> from_guards(const ptx::Clues& clues, Symbol index) {
  std::vector<GridAxis> found;
  std::vector<GridAxis> constant;
  std::vector<GridAxis> longer;
  bool has_constant = false;
  bool has_size = false;
  for (const Polynomial& difference : clues.comparisons) {
    if ((difference.symbols() & only(index)) == 0) continue;
    const bool is_constant = (difference.symbols() & size_symbols) == 0;
    has_size = has_size || !is_constant;
    const std::optional<Polynomial> count = count_until(difference, index);
    const double bound = std::abs(difference.constant());
    if (!count || (is_constant && bound < least_constant_bound)) continue;
    has_constant = has_constant || (is_constant && bound > widest_edge);
    // No trial would show one too few, as it does for a size that just fills its blocks.
    const bool is_inclusive = is_constant && includes_its_bound(difference, clues);
    add_new(is_constant ? constant : found, {is_inclusive ? with_one_more(*count) : *count, true});
    add_new(longer, {with_one_more(*count), true});
  }
  if (has_constant && has_size) {
    fail(Code::unsupported, "both a parameter and a constant bound its index");
  }
  if (has_size && found.empty()) {
    fail(Code::unsupported, "the bound on its index doesn't say how many blocks it needs");
  }
  if (!has_size) found = constant;
  found.resize(std::min(found.size(), most_for_an_axis));
  const auto next = std::find_if(longer.begin(), longer.end(), [&](const GridAxis& axis) {
    return can_be_spelled(axis.blocks) && has_size == ((axis.blocks.symbols() & size_symbols) != 0);
  });
  std::vector<GridAxis> wider = with_margin(clues, index);
  if (wider.empty() && next != longer.end()) wider = {*next};
  for (const GridAxis& axis : wider) add_new(found, axis);
  return found;
}

/// From `y * width + x`, where nothing stops `x`: the blocks that fill a row. An index that is
/// divided, or that takes several rows, hides the row's length, so a plain row is tried first.
void add_from_strides(const Polynomial& offset, Symbol index, std::vector<GridAxis>& found) {
  const Polynomial steps = offset.factor_of(index);
  for (const bool is_plain : {true, false}) {
    for (const auto& [monomial, coefficient] : offset.terms()) {
      const Polynomial stride(is_plain ? 1 : std::floor(coefficient), sizes_in(monomial));
      if ((ptx::symbols_in(monomial) & ptx::index_symbols & ~only(index)) == 0) continue;
      for (const auto& [step, length] : steps.terms()) {
        const auto count =
            count_until(Polynomial(length, step) * Polynomial::of(index) - stride, index);
        if (count && (count->symbols() & size_symbols) != 0 &&
            found.size() < 2 * most_for_an_axis) {
          add_new(found, {*count, false});
        }
      }
    }
  }
}

/// How far `index` moves through a buffer: in rows, if it has a stride, or else in elements.
Polynomial rows_for_each(Symbol index, const Polynomial& offset, std::span<const Polynomial> all) {
  const Polynomial step = offset.factor_of(index);
  if (step.terms().size() != 1) return {};
  const ptx::Monomial stride = sizes_in(step.terms().begin()->first);
  double row = stride.empty() ? 1 : HUGE_VAL;
  for (const Polynomial& other : all) {
    for (const auto& [monomial, coefficient] : other.terms()) {
      if (sizes_in(monomial) == stride) row = std::min(row, std::max(std::abs(coefficient), 1.0));
    }
  }
  return step * Polynomial(row, stride).inverse().value_or(Polynomial());
}

/// Where nothing stops an index, its buffers' lengths must.
void add_unnamed(const ptx::Clues& clues, Symbol index, std::vector<GridAxis>& found) {
  std::vector<GridAxis> by_block;
  std::vector<GridAxis> by_constant;
  for (const std::vector<Polynomial>& offsets : clues.offsets) {
    for (const Polynomial& offset : offsets) {
      const Polynomial rows = rows_for_each(index, offset, offsets);
      const auto count =
          count_until(rows * Polynomial::of(index) - Polynomial::of(symbol::unnamed), index);
      if (count) add_new(rows.symbols() == 0 ? by_constant : by_block, {*count, false});
    }
  }
  // The shortest buffer's length is the one that the others' are multiples of.
  std::vector<GridAxis>& all = by_block.empty() ? by_constant : by_block;
  const auto shortest = std::max_element(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return a.blocks.terms().begin()->second < b.blocks.terms().begin()->second;
  });
  if (shortest != all.end()) found.push_back(*shortest);
}

/// As in `i == 0`, which leaves later blocks nothing to do.
bool singles_out_first(const ptx::Clues& clues, Symbol index) {
  bool is_compared = false;
  for (const Polynomial& difference : clues.comparisons) {
    const Polynomial step = difference.factor_of(index);
    if (step.symbols() == 0 && !step.is_zero() &&
        std::abs(difference.constant()) > std::abs(step.constant())) {
      return false;
    }
    is_compared = is_compared || !step.is_zero();
  }
  return is_compared && !clues.uses_atomics;
}

/// Whether the axis only continues the one before, as in a thread's rank in the grid.
bool is_redundant(const ptx::Clues& clues, Symbol axis) {
  bool is_seen = false;
  for (const Polynomial& offset : all_offsets(clues)) {
    const Polynomial step = offset.factor_of(symbol::block + axis);
    is_seen = is_seen || !step.is_zero();
    if (!step.without(only(symbol::grid_size)).is_zero() ||
        (offset.factor_of(symbol::thread + axis).symbols() & only(symbol::grid_size)) != 0) {
      return false;
    }
  }
  return is_seen && axis != 0;
}

}  // namespace

std::vector<GridProposal> propose_grids(const ptx::Clues& clues) {
  std::vector<GridProposal> grids(1);
  for (Symbol axis = 0; axis < 3; ++axis) {
    const Symbol index = symbol::block + axis;
    if ((clues.used & only(index)) == 0 || is_redundant(clues, axis)) continue;
    std::vector<GridAxis> found = from_guards(clues, index);
    const bool is_unguarded = found.empty();
    for (const Polynomial& offset : all_offsets(clues)) add_from_strides(offset, index, found);
    if (is_unguarded) add_unnamed(clues, index, found);
    if (is_unguarded && singles_out_first(clues, index)) found.push_back({Polynomial(1), true});

    std::vector<GridProposal> longer;
    for (const GridAxis& choice : found) {
      for (GridProposal grid : grids) {
        // A flat buffer can give only one size.
        if ((symbols_of(grid) & choice.blocks.symbols() & only(symbol::unnamed)) != 0) continue;
        grid[axis] = choice;
        longer.push_back(grid);
      }
    }
    if (longer.empty()) {
      fail(Code::unsupported, "nothing says how far blockIdx.{} goes", "xyz"[axis]);
    }
    grids = std::move(longer);
  }
  return grids;
}

std::vector<Polynomial> all_offsets(const ptx::Clues& clues) {
  std::vector<Polynomial> all;
  for (const auto& offsets : clues.offsets) all.insert(all.end(), offsets.begin(), offsets.end());
  return all;
}

std::optional<Polynomial> count_until(const Polynomial& difference, Symbol index) {
  const std::optional<Polynomial> per_step = difference.factor_of(index).inverse();
  if (!per_step) return std::nullopt;
  Polynomial bound = Polynomial() - difference.without(ptx::launch_symbols);
  if (bound.symbols() != 0) bound = bound - Polynomial(bound.constant());
  const Polynomial count = bound * *per_step;
  bool grows = false;
  for (const auto& [monomial, coefficient] : count.terms()) {
    grows = grows || coefficient > 0;
    for (const auto& [one, power] : monomial) {
      const bool is_block_size = (only(one) & all_axes(symbol::block_size)) != 0;
      if (is_block_size ? power != -1 : one < symbol::parameter || power < 0) return std::nullopt;
    }
  }
  return grows && can_be_spelled(count) ? std::optional(count) : std::nullopt;
}

Symbols symbols_of(const GridProposal& grid) {
  return grid[0].blocks.symbols() | grid[1].blocks.symbols() | grid[2].blocks.symbols();
}

std::size_t axes_of(const GridProposal& grid) {
  return axes_of(std::array{grid[0].blocks, grid[1].blocks, grid[2].blocks});
}

std::size_t axes_of(const std::array<Polynomial, 3>& sizes) {
  if (sizes[2] != Polynomial(1)) return 3;
  return sizes[1] != Polynomial(1) ? 2 : 1;
}

}  // namespace kerndock::compile
