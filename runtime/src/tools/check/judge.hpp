#pragma once

// Which runs a case is given, and what their outcomes say about the kernel.

#include <optional>
#include <span>
#include <vector>

#include "tools/check/trial.hpp"

namespace kerndock::tools::check {

/// The first two differ in their poison, and are what the others are compared with.
std::vector<Trial> trials_of(const Case& subject, bool on_cpu);

/// The most telling fault in the outcomes of a case's trials. None of them was declined.
std::optional<Fault> judge(std::span<const Trial> trials, std::span<const Outcome> outcomes);

std::optional<Fault> compare_devices(const Case& subject, const Outcome& cpu, const Outcome& gpu);

}  // namespace kerndock::tools::check
