#include "tools/check/gradient_check.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/system.hpp"
#include "registry/linkage.hpp"

namespace kerndock::tools::check {
namespace {

Trial trial_for(const GradientCase& subject) {
  return {&subject.own.backward, {Place::inside}, &subject};
}

std::vector<Gradient> gradients_in(const GradientCase& subject) {
  const Case& forward = subject.own.forward;
  return gradients_to_compare(*forward.kernel, *forward.signature, *subject.own.backward.kernel);
}

}  // namespace

GradientCheck::GradientCheck(registry::KernelEntry& kernel, std::uint64_t seed,
                             std::size_t first_number, std::optional<std::size_t> only_case,
                             Reporter& report)
    : kernel_(kernel), report_(report), first_number_(first_number) {
  if (kernel.schema.backward.kernel.empty()) return;
  cases_ = make_gradient_cases(kernel.plugin.plugin().manifest(), kernel.schema, seed);
  report.skipped.insert(report.skipped.end(), cases_.skipped.begin(), cases_.skipped.end());
  for (std::size_t i = 0; i < cases_.list.size(); ++i) {
    if (!only_case || only_case == first_number + i) open_.push_back({&cases_.list[i]});
  }
}

bool GradientCheck::has_other_faults() const {
  return std::ranges::any_of(report_.findings, [](const CheckReport::Finding& finding) {
    return finding.fault.kind != Fault::Kind::gradient;
  });
}

/// Once, so that each process needn't.
bool GradientCheck::load_cpu_code(Context& context) try {
  const std::string& backward = open_.front().subject->own.backward.kernel->full_name;
  for (registry::KernelEntry* kernel : {&kernel_, &context.registry.kernel(backward)}) {
    registry::Callee::latest(*kernel).load_all(context.device());
  }
  return true;
} catch (const Error& error) {
  if (error.code() == Code::interrupted) throw;
  // Whether that is a fault is for the backward's own check to say.
  report_.skipped.push_back(text("its gradient on cpu: {}", error.what()));
  return false;
}

void GradientCheck::run_on_cpu(const std::shared_ptr<Context>& context, unsigned seconds) {
  if (open_.empty() || has_other_faults() || !load_cpu_code(*context)) return;
  for (std::size_t done = 0; done < open_.size() && !has_other_faults();) {
    std::vector<Trial> trials;
    while (trials.size() < core_count() && done + trials.size() < open_.size()) {
      trials.push_back(trial_for(*open_[done + trials.size()].subject));
    }
    for (const Outcome& outcome : check::run_on_cpu(trials, context, seconds)) {
      conclude(open_[done++], outcome, context->device().info().name);
    }
  }
}

void GradientCheck::add_gpu_trials(std::vector<Trial>& trials) {
  if (has_other_faults()) return;
  for (Standing& standing : open_) {
    if (standing.failed) continue;
    standing.gpu_trial = trials.size();
    trials.push_back(trial_for(*standing.subject));
  }
}

void GradientCheck::take_gpu_outcomes(std::span<const Outcome> outcomes, const std::string& gpu) {
  for (Standing& standing : open_) {
    if (standing.gpu_trial) conclude(standing, outcomes[*standing.gpu_trial], gpu);
  }
}

void GradientCheck::conclude(Standing& standing, const Outcome& outcome,
                             const std::string& device) {
  const Case& forward = standing.subject->own.forward;
  const auto add = [&](const Fault& fault) {
    standing.failed = true;
    report_.add(forward, first_number_ + (standing.subject - cases_.list.data()), fault, device);
  };
  add_once(devices_, device);
  std::vector<Comparison> comparisons = outcome.comparisons;
  if (outcome.declined) {
    for (const Gradient& gradient : gradients_in(*standing.subject)) {
      comparisons.push_back({gradient.parameter, {}, report_.without_name(outcome.reason)});
    }
  } else {
    add_once(report_.devices, device);
    if (!std::exchange(standing.has_run, true)) ++report_.cases;
  }
  if (std::optional<Fault> fault = outcome.fault) {
    fault->message =
        text("with its backward, {}: {}", kernel_.schema.backward.kernel, fault->message);
    add(*fault);
  }
  for (const auto& [gradient, fault, obstacle, is_coarse] : comparisons) {
    Tally& tally = tallies_[{device, forward.signature, gradient}];
    ++(obstacle.empty() ? tally.agreed : tally.obstructed);
    if (is_coarse) ++tally.coarse;
    if (obstacle.empty() && standing.subject->keeps_defaults) ++tally.by_default;
    if (!obstacle.empty()) tally.obstacle = obstacle;
    if (!fault) continue;
    add(*fault);
    wrong_.emplace(forward.signature, gradient);
  }
}

void GradientCheck::report_on(const GradientCase& example, const std::string& device) {
  const schema::Signature* signature = example.own.forward.signature;
  const std::string types = spell_types(*signature);
  const bool has_tried_defaults = std::ranges::any_of(open_, [&](const Standing& some) {
    return some.subject->keeps_defaults && some.subject->own.forward.signature == signature;
  });
  for (const auto& [input, name] : gradients_in(example)) {
    if (wrong_.contains({signature, name})) continue;
    const auto [agreed, coarse, by_default, obstructed, obstacle] =
        tallies_[{device, signature, name}];
    const std::string what =
        text("{}{}{} on {}", name, types.empty() ? "" : " for ", types, device);
    if (agreed != 0) report_.gradients.push_back({name, types, device, agreed});
    if (2 * coarse > agreed) {
      report_.notes.push_back(
          text("{}: differences in a 16-bit type are coarse, and show only gross mistakes", what));
    }
    if (agreed == 0) {
      report_.skipped.push_back(
          text("{}: {}", what, obstructed != 0 ? obstacle : "no case shows it to move an output"));
    } else if (agreed < 3 * obstructed) {
      report_.skipped.push_back(
          text("{}, in {} of {} cases: {}", what, obstructed, agreed + obstructed, obstacle));
    }
    if (agreed != 0 && has_tried_defaults && by_default == 0) {
      report_.skipped.push_back(text("{}, with every default: no such case could be judged", what));
    }
  }
}

void GradientCheck::finish() {
  if (open_.empty()) return;
  if (has_other_faults() || devices_.empty()) {
    report_.skipped.emplace_back(has_other_faults()
                                     ? "its gradient, until the faults above are mended"
                                     : "its gradient, since no device ran it");
    return;
  }
  for (const std::string& device : devices_) {
    const schema::Signature* last = nullptr;
    for (const Standing& standing : open_) {
      const schema::Signature* signature = standing.subject->own.forward.signature;
      if (std::exchange(last, signature) != signature) report_on(*standing.subject, device);
    }
  }
}

}  // namespace kerndock::tools::check
