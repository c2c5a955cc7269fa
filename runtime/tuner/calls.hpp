#pragma once

// The calls with which an entrant is compared with the default.

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "manifest/manifest.hpp"
#include "tools/check/case.hpp"
#include "tuning/protocol.hpp"

namespace kerndock::tuner {

using tools::check::Case;

/// The call that is being tuned. `setup` must outlive it.
class TunedCall {
 public:
  /// `standard` is the default's manifest, and `sms` the device's.
  TunedCall(tuning::Setup& setup, const manifest::Manifest& standard, int sms);

  /// It is the kernel's that it was last asked for.
  const Case& case_for(const schema::KernelSchema& kernel);
  /// For `Stream::sample_call`, with the inputs in the host's memory.
  [[nodiscard]] std::vector<Argument> arguments() const;
  [[nodiscard]] const std::map<std::string, tools::Array>& globals() const { return case_.globals; }

  /// Small calls of awkward sizes, for which a host would run `configured` in place of the default.
  [[nodiscard]] std::vector<Case> awkward_cases(const manifest::Manifest& configured) const;

 private:
  void take_buffer(tuning::Value& value);
  void seed_globals();

  const tuning::Setup& setup_;
  const manifest::Manifest& standard_;
  std::deque<Layout> layouts_;
  std::vector<Argument> buffers_;
  Case case_;
};

/// Makes it a case of `kernel`, which is another configuration of its own.
void retarget(Case& subject, const schema::KernelSchema& kernel);

}  // namespace kerndock::tuner
