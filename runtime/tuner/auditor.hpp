#pragma once

// Running `check`'s own cases on an entrant's code for the CPU.

#include "kerndock/runtime.hpp"
#include "loaded.hpp"

namespace kerndock::tuner {

class Auditor {
 public:
  explicit Auditor(tuning::Setup setup);

  /// Throws if the CPU can't run the entrant.
  tuning::News answer(const tuning::Request& request);

 private:
  tuning::Setup setup_;
  manifest::Manifest manifest_;
  manifest::Space space_;
  Runtime runtime_;
};

}  // namespace kerndock::tuner
