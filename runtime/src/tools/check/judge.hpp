#pragma once

// Which runs a case is given, and what their outcomes say about the kernel.

#include <optional>
#include <span>
#include <vector>

#include "tools/check/trial.hpp"

namespace kerndock::tools::check {

/// The first two differ in their poison, and are what the others are compared with.
std::vector<Trial> trials_of(const Case& subject, bool on_cpu);

/// The same for the code that calls run: in two places, and in place if it may be.
std::vector<Trial> unwatched_trials_of(const Case& subject, bool on_cpu);

/// The most telling fault in the outcomes of a case's trials. None of them was declined.
std::optional<Fault> judge(std::span<const Trial> trials, std::span<const Outcome> outcomes);

std::optional<Fault> compare_devices(const Case& subject, const Outcome& cpu, const Outcome& gpu);

/// Another configuration's results, beside the default's. The tolerance is as elsewhere, but a
/// buffer whose values are all far below 1 is held to their size.
std::optional<Fault> compare_with_default(const Case& subject, const Outcome& standard,
                                          const Outcome& other);
/// Whether an output that is compared has any value but zeros and NaNs.
bool is_telling(const Case& subject, const Outcome& outcome);

}  // namespace kerndock::tools::check
