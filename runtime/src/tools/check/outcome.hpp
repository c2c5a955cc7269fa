#pragma once

// What came of one run of one case.

#include <optional>
#include <string>
#include <vector>

#include "kerndock/error.hpp"
#include "tools/check/fault.hpp"

namespace kerndock::tools::check {

/// What came of comparing one gradient with finite differences.
struct Comparison {
  std::string gradient;
  std::optional<Fault> fault{};
  /// Why nothing can be said of it. Empty if it is right, or has a fault.
  std::string obstacle{};
  /// Whether it agreed only with differences in a 16-bit type.
  bool is_coarse = false;
};

struct Outcome {
  std::optional<Fault> fault{};
  /// Set where the device won't run the case, and says so: then it is not the kernel's fault.
  std::optional<Code> declined{};
  std::string reason{};
  /// By parameter: the elements of each `out` and `inout`.
  std::vector<std::string> outputs{};
  std::vector<Comparison> comparisons{};
};

}  // namespace kerndock::tools::check
