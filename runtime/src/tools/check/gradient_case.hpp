#pragma once

// One call of a kernel and of its backward, at which the gradients are compared.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/check/maker.hpp"

namespace kerndock::tools::check {

struct GradientCase {
  /// A call, and the call of its backward, which has yet to be given its inputs.
  struct Pair {
    Case forward;
    Case backward;
  };

  Pair own;
  /// For an overload with coarse types, the same calls of the widest.
  std::optional<Pair> wide{};
  /// About what one forward call takes, in elements.
  std::int64_t cost = 0;
  std::uint64_t seed = 0;
  bool keeps_defaults = false;
};

/// It leaves out `nulls`, and what goes with the buffers that `forward` does. Throws if that is
/// refused.
Case backward_case(const Case& forward, const schema::KernelSchema& backward, const Nulls& nulls);

/// Empty unless the calls have coarse types, and a wider overload takes the same sizes.
std::optional<GradientCase::Pair> widened(const GradientCase::Pair& pair, const Nulls& nulls);

/// The gradients that `backward` writes for an overload, but for those whose values mean nothing.
std::vector<Gradient> gradients_to_compare(const schema::KernelSchema& kernel,
                                           const schema::Signature& signature,
                                           const schema::KernelSchema& backward);

/// `T = f16`, or empty.
std::string spell_types(const schema::Signature& signature);

}  // namespace kerndock::tools::check
