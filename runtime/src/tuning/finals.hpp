#pragma once

// Choosing the winner among the candidates that have passed their trials.

#include <cstddef>
#include <string>
#include <vector>

#include "tuning/audit.hpp"
#include "tuning/subject.hpp"
#include "tuning/trial_process.hpp"
#include "tuning/verdict.hpp"

namespace kerndock::tuning {

/// It keeps the report's lists of trials, and its winner.
class Finals {
 public:
  /// They must outlive it.
  Finals(const Subject& subject, TrialProcess& process, Audit& audit, TuneReport& report)
      : subject_(subject), process_(process), audit_(audit), report_(report) {}

  /// Notes one that has passed its trial, and returns its time. The default is the first.
  double enter(const Configuration& configuration, const News& outcome);
  void reject(const Configuration& configuration, std::string reason);
  /// Whether the quickest has come since the last final.
  [[nodiscard]] bool has_news() const { return has_news_; }

  /// Times the quickest again, until the default wins or one that passes a closer look does.
  /// Returns whether the winner is only for the tuned sizes.
  bool hold();

 private:
  struct Passed {
    Configuration configuration;
    double microseconds = 0;
    bool is_exact = false;
    bool is_scrutinised = false;
  };

  std::vector<Rounds> time_finalists();
  bool survives_scrutiny(std::size_t place);

  const Subject& subject_;
  TrialProcess& process_;
  Audit& audit_;
  TuneReport& report_;
  std::vector<Passed> passed_;  ///< But for the default. The quickest is first.
  bool has_news_ = false;
};

}  // namespace kerndock::tuning
