#pragma once

// The configurations that are worth compiling for one call.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bind/call.hpp"
#include "manifest/space.hpp"
#include "schema/geometry.hpp"
#include "tuning/search.hpp"

namespace kerndock::tuning {

/// Of more that meet the conditions on constants alone, this many are drawn.
inline constexpr std::size_t max_candidates = 32768;

struct Candidates {
  std::vector<Configuration> list{};    ///< The default is first.
  std::vector<Search::Point> points{};  ///< For each: its constants, and the block that it has.
  std::size_t combinations = 0;         ///< Before any was ruled out.
  bool is_sample = false;
};

/// Of the space's combinations with those `indices`, each with every block that is searched: those
/// that `call` fits, within a device's `limits`. `call` is bound by the defaults, and has the
/// space's function.
Candidates find_candidates(const manifest::Space& space, std::vector<std::size_t> indices,
                           const bind::Call& call, const schema::Limits& limits,
                           std::uint64_t seed);

}  // namespace kerndock::tuning
