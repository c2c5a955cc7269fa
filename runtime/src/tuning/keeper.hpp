#pragma once

// A search's dealings with its tuning file.

#include <vector>

#include "config/tuning_file.hpp"
#include "tuning/subject.hpp"

namespace kerndock::tuning {

class Keeper {
 public:
  /// Throws if the file can't take a result. With no `file`, it keeps nothing.
  Keeper(fs::path file, const Subject& subject, TuneReport& report);

  /// The winners that the file has for the function, and that aren't stale. Any that is for this
  /// very device and call is first.
  [[nodiscard]] const std::vector<Configuration>& known() const { return known_; }

  /// For a search that could never try the file's entry for its call, which may then be replaced.
  void disregard_incumbent() { has_incumbent_ = false; }

  /// Writes the report's winner, unless that would replace one which the search hasn't tried.
  void keep(bool is_exact);

 private:
  fs::path file_;
  const Subject& subject_;
  TuneReport& report_;
  std::vector<Configuration> known_;
  bool has_incumbent_ = false;
};

}  // namespace kerndock::tuning
