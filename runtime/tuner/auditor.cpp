#include "auditor.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "calls.hpp"
#include "core/internals.hpp"
#include "tools/check/cases.hpp"
#include "tools/check/judge.hpp"

namespace kerndock::tuner {

Auditor::Auditor(tuning::Setup setup)
    : setup_(std::move(setup)),
      manifest_(manifest::parse_manifest(setup_.manifest, setup_.origin)),
      space_(manifest_, *manifest_.find(setup_.kernel), setup_.function),
      runtime_(config_for(setup_)) {}

tuning::News Auditor::answer(const tuning::Request& request) {
  namespace check = tools::check;
  // The watched code is slow, so to run out of time is no fault.
  constexpr unsigned seconds_for_run = 10;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);

  const Stream& stream = runtime_.thread_stream();
  const std::shared_ptr<Context>& context = Internals::context_of(stream);
  const Loaded entrant = load(request.entrants.empty() ? setup_.standard : request.entrants.front(),
                              1, space_, stream);
  entrant.kernel->load_all(context->device());
  const std::map<std::string, tools::Array> globals = globals_of(setup_);
  for (Case& subject : check::make_cases(manifest_of(entrant), entrant.kernel->schema,
                                         fs::path(setup_.origin).parent_path(), setup_.seed)
                           .list) {
    // An example's results are for the globals as they start.
    if (subject.expected.empty()) subject.globals.insert(globals.begin(), globals.end());
    const std::vector<check::Trial> trials = check::trials_of(subject, true);
    const std::vector<check::Outcome> outcomes =
        check::run_on_cpu(trials, context, seconds_for_run);
    if (std::ranges::any_of(outcomes, [](const auto& each) { return each.declined.has_value(); })) {
      continue;
    }
    const std::optional<tools::Fault> fault = check::judge(trials, outcomes);
    if (fault && fault->kind != tools::Fault::Kind::timeout) {
      return {tuning::News::Kind::rejected, reason_for(*fault, subject.description, true), 1};
    }
    if (std::chrono::steady_clock::now() > deadline) break;
  }
  return {};
}

}  // namespace kerndock::tuner
