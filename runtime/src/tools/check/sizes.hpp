#pragma once

// Choosing the sizes at which a kernel is likeliest to go wrong.

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "schema/check_hints.hpp"

namespace kerndock::tools::check {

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
  schema::Slot slot = schema::slot::none;
};

std::vector<Choice> choices_of(const schema::Signature& signature, const schema::CheckHints& hints);

/// A value for each choice.
using Sizes = std::vector<std::int64_t>;

/// Sizes at which kernels go wrong: nothing, one, around a warp, a block and the schema's own
/// numbers, and primes. Where `admits` refuses some, the nearest that it allows are sought.
std::vector<Sizes> awkward_sizes(const schema::Signature& signature,
                                 const schema::CheckHints& hints,
                                 const std::vector<Choice>& choices, Random& random,
                                 const std::function<bool(const Sizes&)>& admits);

}  // namespace kerndock::tools::check
