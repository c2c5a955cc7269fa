#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "schema/check_hints.hpp"
#include "tools/check/random.hpp"

namespace kerndock::check {

/// An integer that a caller chooses.
struct Choice {
  enum class Kind {
    size,    ///< The schema uses it.
    stride,  ///< Left to be inferred, and then widened.
    other,   ///< Only the kernel knows what it means.
    count,   ///< The size of a `[*]` buffer.
  };

  Kind kind;
  std::string_view name;
  Slot slot = slot::none;
};

std::vector<Choice> choices_of(const Signature& signature, const CheckHints& hints);

/// A value for each choice.
using Sizes = std::vector<std::int64_t>;

/// Sizes at which kernels go wrong: nothing, one, around a warp, a block and the schema's own
/// numbers, and primes. Where `admits` refuses some, the nearest that it allows are sought.
std::vector<Sizes> awkward_sizes(const Signature& signature, const CheckHints& hints,
                                 const std::vector<Choice>& choices, Random& random,
                                 const std::function<bool(const Sizes&)>& admits);

}  // namespace kerndock::check
