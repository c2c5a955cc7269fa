#pragma once

// Putting a winner through `check` on the CPU, where races and broken promises can be seen.

#include <optional>
#include <string>
#include <vector>

#include "tuning/subject.hpp"
#include "tuning/trial_process.hpp"

namespace kerndock::tuning {

class Audit {
 public:
  /// All but `globals` must outlive it. It says in `warnings` if it can't be done.
  Audit(const Subject& subject, const TuneOptions& options, std::vector<Value> globals,
        std::vector<std::string>& warnings)
      : subject_(subject), options_(options), globals_(std::move(globals)), warnings_(warnings) {}

  /// The reason to reject it, if it has a fault and the default has none.
  std::optional<std::string> find_fault(const Configuration& configuration);

 private:
  News ask(const std::optional<Configuration>& configuration);
  void give_up(std::string_view cause);

  const Subject& subject_;
  const TuneOptions& options_;
  std::vector<Value> globals_;
  std::vector<std::string>& warnings_;
  std::optional<TrialProcess> process_;
  bool is_default_sound_ = false;
  bool has_given_up_ = false;
};

}  // namespace kerndock::tuning
