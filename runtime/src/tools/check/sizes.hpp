#pragma once

// Choosing the sizes at which a kernel is likeliest to go wrong.

#include <cstdint>
#include <functional>
#include <set>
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

/// Its values in `check.sizes`, if any.
std::set<std::int64_t> listed_in(const schema::CheckHints& hints, const Choice& choice);

/// A value for each choice.
using Sizes = std::vector<std::int64_t>;

using Admits = std::function<bool(const Sizes&)>;

/// Sizes at which kernels go wrong: nothing, one, around a warp, a block and the schema's own
/// numbers, and primes. Where `admits` refuses some, the nearest that it allows are sought.
std::vector<Sizes> awkward_sizes(const schema::Signature& signature,
                                 const schema::CheckHints& hints,
                                 const std::vector<Choice>& choices, Random& random,
                                 const Admits& admits);

/// Sizes at which a call is cheap enough to repeat. The first are small, and in each of the rest
/// one size is awkward for `signature` or for `other`, or listed for either.
std::vector<Sizes> lopsided_sizes(const schema::Signature& signature,
                                  const schema::KernelSchema& other,
                                  const schema::CheckHints& hints,
                                  const std::vector<Choice>& choices, Random& random,
                                  const Admits& admits);

}  // namespace kerndock::tools::check
