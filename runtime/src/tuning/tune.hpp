#pragma once

// One search, from a call to the entry that it leaves in a tuning file.

#include <vector>

#include "bind/call.hpp"
#include "kerndock/tuning.hpp"
#include "registry/loaded_plugin.hpp"
#include "tuning/protocol.hpp"

namespace kerndock::tuning {

/// A call, with copies of all that it reads.
struct Sample {
  const registry::KernelEntry& kernel;
  const backend::Device& device;
  const bind::Call& call;
  std::vector<Value> arguments;
  std::vector<Value> globals;
};

/// Throws, and says why, unless a search has something to try for that kernel; and for that call.
void check_can_tune(const schema::KernelSchema& kernel);
void check_can_tune(const bind::Call& call);

/// As `Stream::tune`.
TuneReport tune(Sample sample, const TuneOptions& options);

}  // namespace kerndock::tuning
