#pragma once

// The calls with which an entrant is compared with the default.

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "manifest/manifest.hpp"
#include "tools/check/case.hpp"
#include "tools/check/fault.hpp"
#include "tools/check/maker.hpp"
#include "tuning/protocol.hpp"

namespace kerndock::tuner {

using tools::check::Case;

/// Those that the host had set, by their full names.
std::map<std::string, tools::Array> globals_of(const tuning::Setup& setup);

/// As a report has it. `call` describes the case.
std::string reason_for(const tools::Fault& fault, const std::string& call, bool is_candidate);

/// The call that is being tuned. `setup` must outlive it.
class TunedCall {
 public:
  /// `standard` is the default's manifest, and `sms` the device's.
  TunedCall(tuning::Setup& setup, const manifest::Manifest& standard, int sms);

  /// It is the kernel's that it was last asked for.
  const Case& case_for(const schema::KernelSchema& kernel);
  /// For `Stream::sample_call`, with the inputs in the host's memory.
  [[nodiscard]] std::vector<Argument> arguments() const;
  [[nodiscard]] bool has_sizes_of(const Case& other) const;

  /// Small calls of awkward sizes, for which a host would run `configured` in place of the default.
  [[nodiscard]] std::vector<Case> awkward_cases(const manifest::Manifest& configured) const;

  /// Visits calls in which one size at a time grows far past those, until `visit` returns false.
  void grow_each_size(const manifest::Manifest& configured,
                      const std::function<bool(Case&)>& visit) const;

 private:
  [[nodiscard]] std::optional<tools::check::Maker> maker_for(
      const manifest::Manifest& configured) const;
  void take_buffer(tuning::Value& value);
  void seed_globals();

  const tuning::Setup& setup_;
  const manifest::Manifest& standard_;
  std::deque<Layout> layouts_;
  std::vector<Argument> buffers_;
  Case case_;  ///< Its kernel may have been unloaded, until `case_for` is next called.
  NamedIntegers sizes_;
};

/// Makes it a case of `kernel`, which is another configuration of its own.
void retarget(Case& subject, const schema::KernelSchema& kernel);

}  // namespace kerndock::tuner
