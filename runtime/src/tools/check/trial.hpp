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
#include "tools/check/conductor.hpp"
#include "tools/check/gradient_case.hpp"
#include "tools/check/outcome.hpp"

namespace kerndock::tools::check {

/// As floats these are about -3e-16 and 1e36.
inline constexpr std::byte quiet_poison{0xa5};
inline constexpr std::byte loud_poison{0x7b};

/// What differs between the runs of a case, and must make no difference.
struct Plan {
  Place place = Place::at_start;
  std::byte poison = quiet_poison;
  Order order = Order::forward;
  bool finds_races = false;
  /// An output and an input, by index, that are given the same memory.
  std::optional<std::array<std::uint16_t, 2>> in_place{};
};

struct Trial {
  const Case* subject = nullptr;
  Plan plan;
  /// If set, the trial compares its gradients. `subject` is its backward, which alone has the plan.
  const GradientCase* gradients = nullptr;
};

/// Runs each trial in a process of its own, a few at a time. `context` is the CPU's.
std::vector<Outcome> run_on_cpu(std::span<const Trial> trials,
                                const std::shared_ptr<Context>& context, unsigned seconds);

/// Runs the trials in one process, and in a new one after each that spoils the device.
std::vector<Outcome> run_on_gpu(std::span<const Trial> trials, const Config& config,
                                unsigned seconds);

/// The name of the device that `config` chooses, found without opening it in this process.
std::string find_device(const Config& config);

}  // namespace kerndock::tools::check
