#pragma once

// What came of one run of one case.

#include <optional>
#include <string>
#include <vector>

#include "kerndock/error.hpp"
#include "tools/check/fault.hpp"

namespace kerndock::tools::check {

struct Outcome {
  std::optional<Fault> fault{};
  /// Set where the device won't run the case, and says so: then it is not the kernel's fault.
  std::optional<Code> declined{};
  std::string reason{};
  /// By parameter: the elements of each `out` and `inout`.
  std::vector<std::string> outputs{};
};

}  // namespace kerndock::tools::check
