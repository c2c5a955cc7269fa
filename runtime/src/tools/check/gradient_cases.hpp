#pragma once

// Choosing the calls with which a kernel's backward is compared with finite differences.

#include <cstdint>
#include <string>
#include <vector>

#include "manifest/manifest.hpp"
#include "tools/check/gradient_case.hpp"

namespace kerndock::tools::check {

struct GradientCases {
  std::vector<GradientCase> list;
  /// What they leave out, and why.
  std::vector<std::string> skipped;
};

/// Cases for each overload of a kernel that has a backward.
GradientCases make_gradient_cases(const manifest::Manifest& manifest,
                                  const schema::KernelSchema& kernel, std::uint64_t seed);

}  // namespace kerndock::tools::check
