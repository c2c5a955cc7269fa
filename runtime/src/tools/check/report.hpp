#pragma once

// What `check` says of each kernel.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/check/fault.hpp"

namespace kerndock::tools {

struct CheckReport {
  /// The first case in which a kernel showed one kind of fault in one buffer.
  struct Finding {
    Fault fault;
    std::string device;
    std::size_t case_number = 0;
    std::string sizes;    ///< `n = 33`.
    std::string command;  ///< Repeats the case.
    std::size_t cases = 1;
  };

  /// One gradient of one overload, which agreed with finite differences on one device.
  struct Gradient {
    std::string name;
    std::string types;  ///< `T = f16`, or empty.
    std::string device;
    std::size_t cases = 0;
  };

  struct Kernel {
    std::string name;
    std::size_t cases = 0;  ///< How many ran.
    std::vector<std::string> devices;
    std::vector<Finding> findings;
    std::vector<Gradient> gradients;
    /// What couldn't be checked, and why.
    std::vector<std::string> skipped;
    /// What its cases couldn't have shown.
    std::vector<std::string> notes;

    /// `passed`, `failed` or `skipped`.
    [[nodiscard]] std::string_view status() const {
      if (!findings.empty()) return "failed";
      return cases == 0 ? "skipped" : "passed";
    }
  };

  std::vector<Kernel> kernels;
  /// Why nothing ran on a GPU. Empty if there was one.
  std::string no_gpu_because;
  std::vector<std::string> warnings;
  bool strict = false;

  [[nodiscard]] std::size_t count(std::string_view status) const {
    return std::ranges::count(kernels, status, &Kernel::status);
  }
  [[nodiscard]] bool failed() const {
    return count("failed") != 0 || (strict && count("skipped") != 0);
  }
};

}  // namespace kerndock::tools
