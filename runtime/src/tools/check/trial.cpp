#include "tools/check/trial.hpp"

#include <algorithm>
#include <deque>

#include "backend/backends.hpp"
#include "base/child.hpp"
#include "base/fail.hpp"
#include "base/system.hpp"
#include "manifest/space.hpp"
#include "tools/check/gradient_trial.hpp"
#include "tools/check/guarded_run.hpp"
#include "tools/check/wire.hpp"

namespace kerndock::tools::check {
namespace {

Outcome outcome_of(const Error& error, const Trial& trial) {
  // Cases are made to suit the kernel's own schema. A step may refuse some, as a device may; and
  // nobody has yet asked whether the code has the variants that a comparison needs.
  const bool is_refused = error.code() == Code::bad_argument &&
                          (trial.subject->kernel->has_steps() || trial.gradients != nullptr);
  if (error.code() == Code::unsupported || error.code() == Code::bad_launch || is_refused) {
    return {.declined = error.code(), .reason = error.what()};
  }
  const bool crashed = error.code() == Code::device_fault;
  return {Fault{crashed ? Fault::Kind::crash : Fault::Kind::error, error.what()}};
}

/// For a process that ended without a word.
Outcome outcome_of(const Child::End& end, unsigned seconds) {
  if (end.timed_out) {
    return {Fault{Fault::Kind::timeout,
                  text("it hadn't finished after {}", counted(seconds, "second"))}};
  }
  return {Fault{Fault::Kind::crash, text("its process ended: {}", end.cause)}};
}

void report_crashes_plainly(const Descriptor& parent) {
  Child::on_crash([&](const char* cause, const void*) {
    send({Fault{Fault::Kind::crash, cause}}, parent);
  });
}

/// In the child, as are the next two.
Outcome run_guarded(const Trial& trial, const std::shared_ptr<Context>& context, unsigned seconds,
                    const Descriptor& parent) {
  GuardedRun run(*trial.subject, trial.plan, kernel_of(*trial.subject, *context), context);
  Child::on_crash([&](const char* cause, const void* address) {
    send({run.explain_crash(cause, address)}, parent);
  });
  return run.perform(seconds);
}

Outcome run_comparison(const Trial& trial, const std::shared_ptr<Context>& context,
                       unsigned seconds, const Descriptor& parent) {
  report_crashes_plainly(parent);
  return compare_gradients(*trial.gradients, context, seconds, [&](const Case& backward) {
    Outcome outcome = run_guarded({&backward, trial.plan}, context, seconds, parent);
    report_crashes_plainly(parent);
    return outcome.fault;
  });
}

/// Returns whether the device can go on.
bool run_here(const Trial& trial, const std::function<std::shared_ptr<Context>()>& open,
              unsigned seconds, const Descriptor& parent) {
  Outcome outcome;
  try {
    const auto run = trial.gradients != nullptr ? run_comparison : run_guarded;
    outcome = run(trial, open(), seconds, parent);
  } catch (const Error& error) {
    outcome = outcome_of(error, trial);
  }
  Child::limit_time(0);
  report_crashes_plainly(parent);
  send(outcome, parent);
  return !outcome.fault || outcome.fault->kind != Fault::Kind::crash;
}

}  // namespace

registry::KernelEntry& kernel_of(const Case& subject, Context& context) {
  registry::KernelEntry& kernel = context.registry.kernel(subject.kernel->full_name);
  const std::optional<schema::Choice>& choice = subject.kernel->choice;
  if (!choice || kernel.schema.choice) return kernel;
  const manifest::Space space(kernel.plugin.plugin().manifest(), kernel.schema, choice->function);
  return kernel.plugin.adopt(space.manifest_for(choice->configuration));
}

std::vector<Outcome> run_on_cpu(std::span<const Trial> trials,
                                const std::shared_ptr<Context>& context, unsigned seconds) {
  std::vector<Outcome> outcomes;
  std::deque<Child> running;
  while (outcomes.size() < trials.size()) {
    while (running.size() < core_count() && outcomes.size() + running.size() < trials.size()) {
      const Trial& trial = trials[outcomes.size() + running.size()];
      running.emplace_back([&](const Descriptor& parent) {
        run_here(
            trial, [&] { return context; }, seconds, parent);
      });
    }
    const Child::End end = running.front().wait();
    running.pop_front();
    const std::vector<Outcome> told = receive(end.written);
    outcomes.push_back(told.empty() ? outcome_of(end, seconds) : told.front());
  }
  return outcomes;
}

std::vector<Outcome> run_on_gpu(std::span<const Trial> trials, const Config& config,
                                unsigned seconds) {
  std::vector<Outcome> outcomes;
  while (outcomes.size() < trials.size()) {
    const Child::End end =
        Child([&](const Descriptor& parent) {
          // Each run loads the code afresh, for globals as they started. The last keeps the GPU
          // open.
          std::shared_ptr<Context> last;
          const auto open = [&] { return last = std::make_shared<Context>(config); };
          for (const Trial& trial : trials.subspan(outcomes.size())) {
            if (!run_here(trial, open, seconds, parent)) break;
          }
        }).wait();
    for (Outcome& outcome : receive(end.written)) outcomes.push_back(std::move(outcome));
    if (!end.cause.empty()) outcomes.push_back(outcome_of(end, seconds));
  }
  outcomes.resize(trials.size());
  return outcomes;
}

std::string find_device(const Config& config) {
  const Child::End end =
      Child([&](const Descriptor& parent) {
        Outcome outcome;
        try {
          outcome.reason = backend::open_device(config.device, Log(LogLevel::off))->info().name;
        } catch (const Error& error) {
          outcome = {.declined = error.code(), .reason = error.what()};
        }
        send(outcome, parent);
      }).wait();
  const std::vector<Outcome> told = receive(end.written);
  if (told.empty()) fail(Code::driver, "opening the device ended its process: {}", end.cause);
  if (told.front().declined) fail(*told.front().declined, "{}", told.front().reason);
  return told.front().reason;
}

}  // namespace kerndock::tools::check
