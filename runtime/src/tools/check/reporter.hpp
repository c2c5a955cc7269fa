#pragma once

// Writing one kernel's part of the report.

#include <cstdint>
#include <string>
#include <vector>

#include "tools/check/case.hpp"
#include "tools/check/report.hpp"

namespace kerndock::tools::check {

void add_once(std::vector<std::string>& list, const std::string& item);

class Reporter : public CheckReport::Kernel {
 public:
  /// `command` checks the kernel's plugin. `left_out` is the start of `skipped`.
  Reporter(const schema::KernelSchema& kernel, std::string command, std::uint64_t seed,
           std::vector<std::string> left_out);

  /// A fault of a kind that an earlier case showed in the same buffer is only counted.
  void add(const Case& subject, std::size_t case_number, Fault fault, const std::string& device);

  /// An error's message, without the kernel's name at its start.
  [[nodiscard]] std::string without_name(const std::string& message) const;

 private:
  std::string command_;
  std::uint64_t seed_;
};

}  // namespace kerndock::tools::check
