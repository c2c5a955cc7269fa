#pragma once

// What one call does on a fused kernel's short path, with each range that it is given.

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "ptx/rewrite/excerpt.hpp"
#include "ptx/rewrite/run_layout.hpp"

namespace kerndock::ptx {

/// A load or a store of a known part of a thread's run.
struct RunAccess {
  std::size_t range = 0;
  std::uint64_t offset = 0;
  /// For each value that it moves, the bytes of its register, or 0 for a constant.
  std::vector<std::uint64_t> register_bytes{};
};

struct RunUses {
  struct OfRange {
    /// It may be touched otherwise than by `accesses`, so it has to stay in memory.
    bool is_hidden = false;
    bool is_read = false;
    bool is_written = false;
    /// Every byte of the run is written, whichever way is taken.
    bool is_overwritten = false;
  };

  std::map<std::size_t, OfRange> ranges;
  // By statement.
  std::map<std::size_t, RunAccess> accesses;
  std::map<std::size_t, bool> comparisons;  ///< Those whose results are known.
  std::set<std::size_t> reached;            ///< The instructions that may be done.
};

RunUses run_uses_of(const Excerpt& code, const RunLayout& layout, const RunLayout::Call& call,
                    std::uint32_t block);

}  // namespace kerndock::ptx
