#include "ptx/analysis/affine.hpp"

#include <algorithm>
#include <numeric>

namespace kerndock::ptx {
namespace {

constexpr std::int64_t largest_factor = std::int64_t{1} << 40;

bool is_moderate(__int128_t factor) {
  return factor <= largest_factor && -factor <= largest_factor;
}

}  // namespace

Affine Affine::of(Term term, std::int64_t factor) {
  Affine value;
  value.factors[term] = factor;
  return value;
}

std::optional<std::int64_t> Affine::constant() const {
  return *this == of(one, factors[one]) ? std::optional(factors[one]) : std::nullopt;
}

std::int64_t Affine::alignment() const {
  auto bits = static_cast<std::uint64_t>(unknown | largest_factor);
  for (const std::int64_t factor : factors) bits |= static_cast<std::uint64_t>(factor);
  return static_cast<std::int64_t>(bits & -bits);
}

std::optional<std::int64_t> Affine::remainder(std::int64_t divisor) const {
  Affine varying = *this;
  varying.factors[one] = 0;
  if (varying.alignment() < divisor) return std::nullopt;
  return factors[one] & (divisor - 1);
}

// The facts bound a polytope, so it is enough to try its corners. The elements that the run's own
// leave over may lie before its block, after it in the buffers, or after those in the grid.
bool Affine::lies_within(std::int64_t least, std::int64_t most, const WholeRun& run) const {
  if (unknown != 0) return false;
  const __int128_t scale =
      __int128_t{run.block} * run.elements;  // So that blocks needn't be whole.
  for (const std::int64_t index : {std::int64_t{0}, run.block - 1}) {
    const std::int64_t own = run.elements * (index + 1);
    const std::int64_t spare = WholeRun::most_elements - own;
    using Spares = std::array<std::int64_t, 3>;
    for (const auto& [before, after, beyond] :
         {Spares{}, Spares{spare, 0, 0}, Spares{0, spare, 0}, Spares{0, 0, spare}}) {
      const __int128_t elements = before + own + after;
      const __int128_t value =
          scale * (factors[one] + __int128_t{factors[thread]} * index + factors[count] * elements) +
          __int128_t{factors[block]} * before + factors[blocks] * (elements + beyond);
      if (value < scale * least || value > scale * most) return false;
    }
  }
  return true;
}

std::optional<Affine> sum_of(const Affine& a, const Affine& b) {
  Affine sum{.unknown = std::gcd(a.unknown, b.unknown)};
  for (std::size_t term = 0; term < Affine::terms; ++term) {
    if (!is_moderate(__int128_t{a.factors[term]} + b.factors[term])) return std::nullopt;
    sum.factors[term] = a.factors[term] + b.factors[term];
  }
  return sum;
}

std::optional<Affine> product_of(const Affine& a, const Affine& b) {
  const std::optional<std::int64_t> scale = b.constant();
  if (!scale) return a.constant() ? product_of(b, a) : std::nullopt;
  Affine product = a;
  for (std::int64_t& factor : product.factors) {
    if (!is_moderate(__int128_t{factor} * *scale)) return std::nullopt;
    factor *= *scale;
  }
  return product;
}

}  // namespace kerndock::ptx
