#pragma once

// The configurations that `check` tries beside a kernel's default.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "registry/loaded_plugin.hpp"
#include "tools/check/cases.hpp"

namespace kerndock::tools::check {

/// Adds the cases of up to `count` configurations that meet the conditions on constants alone, each
/// for one of the kernel's functions. Between them they have as many different values as is easily
/// had. `folder` is as for `make_cases`.
void add_sampled_cases(registry::KernelEntry& kernel, std::optional<std::size_t> count,
                       const fs::path& folder, std::uint64_t seed, Cases& cases);

}  // namespace kerndock::tools::check
