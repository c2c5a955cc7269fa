#pragma once

// One call that a kernel is checked with.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "bind/binding.hpp"
#include "schema/check_hints.hpp"
#include "tools/arrays/array.hpp"

namespace kerndock::tools::check {

/// `device.sms` in every case that is made up, so that a case is the same on every device and
/// machine.
inline constexpr int multiprocessors = 3;

inline bool is_input(const schema::Parameter& parameter) {
  return parameter.role == Role::in || parameter.role == Role::inout;
}

/// One call to try, with its inputs. Its buffers are absent from `arguments` where they can be:
/// each run places them anew.
struct Case {
  const schema::KernelSchema* kernel = nullptr;
  const schema::Signature* signature = nullptr;
  std::string description;
  Launch launch;
  std::vector<Argument> arguments;
  /// What `arguments` refer to.
  std::shared_ptr<const void> owner;
  /// By parameter: a buffer's bytes before the call. Empty where they mustn't matter.
  std::vector<std::string> contents;
  std::map<std::string, Array> globals;   ///< By their full names.
  std::map<std::string, Array> expected;  ///< For an example.
  int sms = multiprocessors;
  /// Above 1, its sums may be so long that floats get that many times their tolerance, up to 5%.
  /// Beside the default's, they are also held only to the size of the largest.
  double slack = 1;

  [[nodiscard]] bind::Settings settings() const {
    return {sms, bind::Absent::any_buffer, signature};
  }
  /// Throws if the schema refuses the call.
  [[nodiscard]] std::unique_ptr<bind::Call> bind() const {
    return std::make_unique<bind::Call>(bind::bind_call(*kernel, launch, arguments, settings()));
  }
};

}  // namespace kerndock::tools::check
