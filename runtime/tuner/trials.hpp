#pragma once

// Checking entrants against the default, and timing them.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calls.hpp"
#include "kerndock/runtime.hpp"
#include "loaded.hpp"
#include "tools/check/outcome.hpp"
#include "tools/check/trial.hpp"
#include "tools/timing.hpp"

namespace kerndock::tuner {

/// It ends the process where an entrant crashes or hangs, so it says what it is about to run.
class Trials {
 public:
  using Tell = std::function<void(const tuning::News&)>;

  Trials(tuning::Setup setup, Tell tell);

  /// Throws only what is no entrant's fault.
  tuning::News answer(const tuning::Request& request);

 private:
  using Outcome = tools::check::Outcome;
  using Fault = tools::Fault;

  struct Results {
    Outcome once;
    std::optional<Outcome> twice{};  ///< For a kernel with state, which is among its outputs.
  };

  void announce(const Loaded& entrant, const std::string& call);
  [[nodiscard]] tuning::News blame(const Fault& fault) const;
  void report_crashes() const;

  Outcome run(const Loaded& entrant, const tools::check::Trial& trial);
  /// Runs it in each way, and throws unless it agrees with itself and with anything `expected`.
  Results run_thoroughly(const Loaded& entrant, const Case& subject,
                         const Results* expected = nullptr);
  void prepare();
  /// Returns whether the results could have shown a fault.
  bool compare_made_up(const Loaded& entrant, Case& subject);
  void compare_tuned(const Loaded& entrant, bool is_only_call);

  tuning::News try_one(const Loaded& entrant);
  void try_large_sizes(const Loaded& entrant);
  tuning::News hold_final(std::span<const tuning::Entrant> finalists);
  void set_globals(const Loaded& entrant);
  tools::Rotation::Round record(const Loaded& entrant);
  double time(const Loaded& entrant, const tools::Rotation::Round& round);

  tuning::Setup setup_;
  Tell tell_;
  manifest::Manifest manifest_;
  manifest::Space space_;
  Runtime runtime_;
  Stream stream_;
  std::shared_ptr<Context> context_;
  Loaded standard_;
  TunedCall call_;

  unsigned seconds_;  ///< For each run.
  tuning::News running_;
  Results reference_;  ///< The default's, for the call that is tuned.
  std::optional<tools::Rotation> rotation_;
};

}  // namespace kerndock::tuner
