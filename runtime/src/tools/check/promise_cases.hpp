#pragma once

// The calls that a false `pointwise` is likeliest to show in, beyond those that any kernel gets.

#include <string>
#include <vector>

#include "tools/check/maker.hpp"

namespace kerndock::tools::check {

struct PromiseCases {
  std::vector<Case> list;
  std::vector<std::string> skipped;
};

/// For each variant that promises it: a call of several blocks, and one that outgrows its grid, if
/// that has a limit. Each comes again with another block, if a caller may choose one, and with the
/// scalars' defaults.
PromiseCases make_promise_cases(Maker& maker, const schema::Signature& signature,
                                const schema::CheckHints& hints, const UsualCalls& usual);

}  // namespace kerndock::tools::check
