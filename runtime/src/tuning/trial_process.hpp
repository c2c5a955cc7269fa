#pragma once

// The process in which candidates run, as a search sees it.

#include <optional>
#include <string>

#include "base/child.hpp"
#include "tuning/protocol.hpp"

namespace kerndock::tuning {

/// It is started when it is needed, and again after each candidate that ends it or may have harmed
/// it. It is for the thread that makes it.
class TrialProcess {
 public:
  explicit TrialProcess(const Setup& setup) : setup_(wire::pack(setup)) {}

  /// The outcome is `passed` or `rejected`; a crash and a hang are the latter. Throws if it is
  /// interrupted, or the process can't work at all.
  News ask(const Request& request);

 private:
  void start();
  News converse(const Request& request);
  News explain_end(const std::optional<News>& running);

  std::string setup_;
  Descriptor socket_;
  std::optional<Child> child_;
};

}  // namespace kerndock::tuning
