#pragma once

// Comparing the gradients of one case with finite differences, in a child process.

#include <functional>
#include <memory>
#include <optional>

#include "core/context.hpp"
#include "tools/check/gradient_case.hpp"
#include "tools/check/outcome.hpp"

namespace kerndock::tools::check {

/// Runs a call between guards, and returns what it did wrong.
using Guard = std::function<std::optional<Fault>(const Case&)>;

/// The backward runs under `guard` first. `seconds` limits each run.
Outcome compare_gradients(const GradientCase& subject, const std::shared_ptr<Context>& context,
                          unsigned seconds, const Guard& guard);

}  // namespace kerndock::tools::check
