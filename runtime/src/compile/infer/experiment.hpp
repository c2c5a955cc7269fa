#pragma once

// Testing one proposed geometry: the kernel's addresses are followed in launches of several sizes,
// to see what extents they have, and that all of those are reached.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "compile/infer/blocks.hpp"
#include "compile/infer/extents.hpp"
#include "ptx/analysis/footprint.hpp"

namespace kerndock::compile {

/// What all of a kernel's experiments share.
struct Specimen {
  const ptx::Function* kernel = nullptr;
  const ptx::Body* body = nullptr;
  ptx::Usage usage;
  ptx::Clues clues;
  ptx::Slice slice;
  /// For each parameter. It is 0 for a scalar.
  std::vector<std::int64_t> element_sizes;
  SymbolNames names;
  /// The parameters that are given values. The others count as data.
  Symbols sizes = 0;
  /// Whether a size that is never compared is kept above the others, as a pitch must be.
  bool has_long_pitches = false;
  std::int64_t steps_left = 0;
};

struct Findings {
  struct Buffer {
    BufferExtents extents;
    /// Whether every element is touched, and whether each is written whatever the data.
    bool is_dense = false;
    bool is_overwritten = false;
    bool has_plain_writes = false;

    friend bool operator==(const Buffer&, const Buffer&) = default;
  };

  /// For each parameter. A scalar has no extents.
  std::vector<Buffer> buffers;
  Polynomial dynamic_shared{};
  // In the first sample.
  std::int64_t static_shared_places = 0;
  std::int64_t buffer_accesses = 0;
};

/// Thrown where the geometry doesn't suit the kernel.
struct Misfit {
  /// How far it got, and so how much the reason says. No geometry gets past `data`.
  enum class Stage { launch, extents, choice, sizes, data };

  std::string reason;
  Stage stage = Stage::extents;
};

class Experiment {
 public:
  /// It works out the extents, at sizes that are whole numbers of blocks.
  Experiment(Specimen& specimen, const GridProposal& grid, const BlockProposal& block);

  [[nodiscard]] const Findings& findings() const { return findings_; }
  [[nodiscard]] const Specimen& specimen() const { return specimen_; }
  [[nodiscard]] Symbols sizes() const { return sizes_; }
  [[nodiscard]] std::int64_t unit_of(Symbol size) const { return units_[size]; }
  [[nodiscard]] bool is_pitch(Symbol size) const;

  /// With no sample, the least.
  [[nodiscard]] ptx::Values round_sizes(std::optional<std::size_t> sample) const;
  [[nodiscard]] ptx::Values with_geometry(ptx::Values values) const;
  [[nodiscard]] ptx::Footprint follow(const ptx::Values& values, bool stops_at_flaw = true) const;
  [[nodiscard]] ptx::Footprint follow_one_thread(const ptx::Values& values) const;
  /// How many threads those sizes get, before they are rounded up to whole blocks.
  [[nodiscard]] double threads_for(const ptx::Values& values) const;
  /// Whether the findings hold where `size` is `value`, and the others are as in `values`. Throws a
  /// `Misfit` if the grid is too short for a positive one, since a longer grid may do.
  [[nodiscard]] bool holds(ptx::Values values, Symbol size, std::int64_t value,
                           bool is_small) const;

 private:
  void choose_units();
  void raise_unit(const ptx::Monomial& product, double span, bool as_multiple);
  void fit(std::span<const ptx::Values> samples, std::span<const ptx::Footprint> footprints);
  void check_guards(const ptx::Values& values, const ptx::Footprint& footprint) const;
  [[nodiscard]] std::optional<Misfit> find_shortfall(const ptx::Values& values,
                                                     const ptx::Footprint& footprint) const;
  /// Only the blocks that have `index` on `axis`, in a grid that ends with them.
  [[nodiscard]] ptx::Footprint follow_last_blocks(ptx::Values values, Symbol axis,
                                                  std::int64_t index) const;
  void check_gaps(const ptx::Values& values, const ptx::Footprint& footprint) const;
  [[nodiscard]] const std::string& name_of(std::size_t parameter) const;

  Specimen& specimen_;
  GridProposal grid_;
  BlockProposal block_;
  Symbols sizes_;
  /// Each size's round values are multiples of its unit.
  ptx::Values units_{};
  /// Whether an index, with a constant added, is in the next block's share.
  bool overreaches_ = false;
  Findings findings_;
};

}  // namespace kerndock::compile
