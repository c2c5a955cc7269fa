#pragma once

// One run of one case, in a process that may not survive it.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/context.hpp"
#include "tools/check/case.hpp"
#include "tools/check/gradient_case.hpp"
#include "tools/check/outcome.hpp"
#include "tools/check/plan.hpp"

namespace kerndock::tools::check {

struct Trial {
  const Case* subject = nullptr;
  Plan plan;
  /// If set, the trial compares its gradients. `subject` is its backward, which alone has the plan.
  const GradientCase* gradients = nullptr;
};

/// The context's own entry for the case's kernel, in the case's configuration.
registry::KernelEntry& kernel_of(const Case& subject, Context& context);

/// Runs each trial in a process of its own, a few at a time. `context` is the CPU's.
std::vector<Outcome> run_on_cpu(std::span<const Trial> trials,
                                const std::shared_ptr<Context>& context, unsigned seconds);

/// Runs the trials in one process, and in a new one after each that spoils the device.
std::vector<Outcome> run_on_gpu(std::span<const Trial> trials, const Config& config,
                                unsigned seconds);

/// The name of the device that `config` chooses, found without opening it in this process.
std::string find_device(const Config& config);

}  // namespace kerndock::tools::check
