#include "tuning/keeper.hpp"

#include <algorithm>
#include <utility>

#include "registry/tuned_code.hpp"

namespace kerndock::tuning {

Keeper::Keeper(fs::path file, const Subject& subject, TuneReport& report)
    : file_(std::move(file)), subject_(subject), report_(report) {
  if (file_.empty()) return;
  std::vector<std::string> stale;
  for (const config::TunedEntry& entry : config::open_tuning_file(file_)) {
    if (entry.kernel != report.kernel || entry.choice.function != report.function) continue;
    const bool is_for_call =
        entry.device == report.model && std::ranges::is_permutation(entry.sizes, report.sizes);
    try {
      const manifest::Manifest configured = registry::manifest_for(entry, subject.plugin());
      known_.insert(is_for_call ? known_.begin() : known_.end(),
                    configured.kernels.front().choice.value().configuration);
      has_incumbent_ = has_incumbent_ || is_for_call;
    } catch (const Error&) {
      if (!is_for_call) stale.push_back(entry.origin);
    }
  }
  if (stale.empty()) return;
  report.warnings.push_back(
      text("{} has stale entries for other calls, at {:.200}; tune those "
           "again, or delete them",
           report.kernel, join(stale, ", ")));
}

void Keeper::keep(bool is_exact) {
  if (file_.empty()) return;
  const auto is_incumbent = [&](const auto& trial) { return trial.configuration == known_[0]; };
  if (has_incumbent_ && std::ranges::none_of(report_.timed, is_incumbent) &&
      std::ranges::none_of(report_.rejected, is_incumbent)) {
    report_.warnings.push_back(text(
        "{} keeps its entry, {}, which the search didn't get to; delete that to have it replaced",
        file_.native(), to_string(known_[0])));
    return;
  }
  config::add_to_tuning_file(file_, {.kernel = report_.kernel,
                                     .choice = {report_.function, report_.best},
                                     .device = report_.model,
                                     .arch = subject_.device.target(),
                                     .sizes = report_.sizes,
                                     .is_exact = is_exact,
                                     .code = subject_.sum_of(report_.best),
                                     .microseconds = report_.microseconds,
                                     .default_microseconds = report_.default_microseconds});
  report_.was_written = true;
}

}  // namespace kerndock::tuning
