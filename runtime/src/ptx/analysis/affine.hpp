#pragma once

// Integers that are sums of multiples of a thread's indices and a pointwise call's sizes. Unlike an
// estimate, such a sum is exact.

#include <array>
#include <cstdint>
#include <optional>

namespace kerndock::ptx {

/// What is known of a thread that has one whole run of a pointwise call: that the run ends within
/// the buffers, and that the grid has a thread for every run.
struct WholeRun {
  /// The grid's runs have no more elements than this.
  static constexpr std::int64_t most_elements = std::int64_t{1} << 30;

  std::int64_t block = 1;     ///< Its threads.
  std::int64_t elements = 1;  ///< Of a run.
};

/// The index of the thread that `pointwise` gives an element to, among a grid's `threads`.
constexpr std::int64_t owner_of(std::int64_t element, std::int64_t run, std::int64_t threads) {
  return element / run % threads;
}

struct Affine {
  enum Term : std::uint8_t { one, thread, block, blocks, count, terms };

  /// By term. `count` is that of the elements of each buffer.
  std::array<std::int64_t, terms> factors{};
  /// Unless it is 0, an unknown multiple of this is added, as for an address. It is a power of two.
  std::int64_t unknown = 0;

  static Affine of(Term term, std::int64_t factor = 1);

  [[nodiscard]] std::optional<std::int64_t> constant() const;
  /// `divisor` is a power of two.
  [[nodiscard]] std::optional<std::int64_t> remainder(std::int64_t divisor) const;
  /// The greatest power of two that it is sure to be a multiple of.
  [[nodiscard]] std::int64_t alignment() const;
  /// Whether every thread with such a run has a value from `least` to `most`.
  [[nodiscard]] bool lies_within(std::int64_t least, std::int64_t most, const WholeRun& run) const;

  friend bool operator==(const Affine&, const Affine&) = default;
};

/// These give nothing for what isn't such a sum, or is too large.
std::optional<Affine> sum_of(const Affine& a, const Affine& b);
std::optional<Affine> product_of(const Affine& a, const Affine& b);

}  // namespace kerndock::ptx
