#pragma once

// What decides whether a kernel may be rewritten, and whether that would pay.

#include <cstddef>
#include <cstdint>
#include <string>

#include "ptx/analysis/contraction.hpp"
#include "ptx/rewrite/excerpt.hpp"

namespace kerndock::ptx {

/// Of a group that is merged or fused. Each of its kernels has at most half as many.
inline constexpr std::size_t max_joined_instructions = 20'000;

struct Traits {
  std::size_t instructions = 0;
  /// It has no loop and no call, so it runs no more than that many.
  bool is_straight = false;
  Contraction contraction = Contraction::none;
  bool has_foldable_approximation = false;
  bool has_local_arrays = false;
  /// The most bytes that aligning its shared variables may take, once it is joined.
  std::uint64_t shared_padding = 0;
  /// It has a non-coherent load after a store, which a coherent one would have to wait for.
  bool has_loads_to_hoist = false;
  /// In bytes.
  std::uint64_t widest_store = 1;
  /// Its warps' threads work together, so its block must be one row, or have rows of whole warps.
  bool uses_warps = false;
  /// Why it can't be merged, and why it can't be fused. Each is empty if it can.
  std::string merge_obstacle{};
  std::string fuse_obstacle{};

  /// Otherwise that might change which products the assembler contracts, or what it works out.
  [[nodiscard]] bool may_fold_tests() const {
    return contraction == Contraction::none && !has_foldable_approximation;
  }
};

Traits traits_of(const Excerpt& code);

}  // namespace kerndock::ptx
