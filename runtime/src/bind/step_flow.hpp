#pragma once

// Following one signature's parameters through its steps, before there is a call.

#include <cstdint>
#include <vector>

#include "bind/call.hpp"

namespace kerndock::bind {

class StepFlow {
 public:
  explicit StepFlow(const Signature& caller);

  /// Throws if `callee` would refuse the step at any size, or would take it for what it can't mean.
  void follow(const schema::Step& step, const KernelSchema& callee, std::uint32_t vintage);
  /// For a step of which nothing is known.
  void assume_it_writes(const schema::Step& step);

  /// Null if there is none, by the steps so far.
  [[nodiscard]] const Parameter* unwritten_output() const;

 private:
  const Signature& caller_;
  std::vector<bool> is_set_;  ///< By parameter.
};

}  // namespace kerndock::bind
