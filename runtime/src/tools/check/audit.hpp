#pragma once

// Seeking an element of a gradient that finite differences contradict.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "base/random.hpp"
#include "tools/check/differences.hpp"

namespace kerndock::tools::check {

/// What a backward gave for one input.
struct Claim {
  Reals gradient;
  Element element = Element::f32;
  double tolerance = 0;
  /// How far an element moves when the backward's inputs are rounded otherwise. It is costly.
  std::function<double(std::size_t)> noise;
  /// What a more precise backward gave, if there is one. It only says where to look.
  Reals second_opinion{};
};

struct Audit {
  struct Mismatch {
    std::size_t index = 0;
    Differences::Estimate slope;
  };

  std::optional<Mismatch> mismatch{};
  // Of the elements that were sampled, and have a slope that is neither lost in noise nor too
  // great. None has agreed unless one of them moves an output.
  std::size_t agreed = 0;
  std::size_t unsure = 0;

  [[nodiscard]] bool is_conclusive() const { return agreed != 0 && agreed >= 3 * unsure; }
};

/// Looks at some elements one by one, and at all of them together. Only the differences of a single
/// element can make a mismatch. It looks less hard as `cost`, that of a call in elements, rises.
Audit audit(const Claim& claim, const Differences& differences, std::int64_t cost, Random& random);

}  // namespace kerndock::tools::check
