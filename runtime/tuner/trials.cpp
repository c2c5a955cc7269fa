#include "trials.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/child.hpp"
#include "core/internals.hpp"
#include "tools/check/guarded_run.hpp"
#include "tools/check/judge.hpp"
#include "tools/check/rerun.hpp"

namespace kerndock::tuner {
namespace {

namespace check = tools::check;
using tuning::News;

/// A round's microseconds, and those of a whole final.
constexpr double round_time = 2'000;
constexpr double final_time = 3'000'000;
constexpr int trial_rounds = 3;
/// Before the default's own time is known.
constexpr unsigned patient_seconds = 60;

/// Thrown for what is wrong with the entrant that is running.
struct Rejection {
  tools::Fault fault;
};

void reject_for(const std::optional<tools::Fault>& fault) {
  if (fault) throw Rejection{*fault};
}

}  // namespace

Trials::Trials(tuning::Setup setup, Tell tell)
    : setup_(std::move(setup)),
      tell_(std::move(tell)),
      manifest_(manifest::parse_manifest(setup_.manifest, setup_.origin)),
      space_(manifest_, *manifest_.find(setup_.kernel), setup_.function),
      runtime_(config_for(setup_)),
      stream_(runtime_.stream()),
      context_(Internals::context_of(stream_)),
      standard_(load(setup_.standard, 0, space_, stream_)),
      call_(setup_, manifest_of(standard_), context_->device().info().sms),
      seconds_(setup_.timeout != 0 ? static_cast<unsigned>(std::ceil(setup_.timeout))
                                   : patient_seconds) {
  report_crashes();
}

void Trials::announce(const Loaded& entrant, const std::string& call) {
  running_ = {News::Kind::running, call, entrant.number, seconds_};
  tell_(running_);
}

News Trials::blame(const Fault& fault) const {
  using Kind = Fault::Kind;
  // On a GPU, any error may be a crash, and a stray write may have gone anywhere.
  const bool is_spoilt =
      fault.kind == Kind::crash || fault.kind == Kind::outside || fault.kind == Kind::error;
  return {.kind = News::Kind::rejected,
          .text = reason_for(fault, running_.text, running_.entrant != 0),
          .entrant = running_.entrant,
          .is_spoilt = is_spoilt || fault.kind == Kind::wrote_input};
}

void Trials::report_crashes() const {
  Child::on_crash([this](const char* cause, const void* /*address*/) {
    tell_(blame({Fault::Kind::crash, cause}));
  });
}

Trials::Outcome Trials::run(const Loaded& entrant, const check::Trial& trial) {
  announce(entrant, trial.subject->description);
  check::GuardedRun guarded(*trial.subject, trial.plan, *entrant.kernel, context_);
  Child::on_crash([&](const char* cause, const void* address) {
    tell_(blame(guarded.explain_crash(cause, address)));
  });
  const std::shared_ptr<void> afterwards(nullptr, [this](void* /*none*/) { report_crashes(); });
  Outcome outcome = guarded.perform(seconds_);
  reject_for(outcome.fault);
  return outcome;
}

Trials::Results Trials::run_thoroughly(const Loaded& entrant, const Case& subject,
                                       const Results* expected) {
  const std::vector<check::Trial> trials =
      check::unwatched_trials_of(subject, context_->device().info().can.reaches_host_memory);
  std::vector<Outcome> outcomes;
  for (const check::Trial& trial : trials) outcomes.push_back(run(entrant, trial));
  reject_for(check::judge(trials, outcomes));
  for (const Outcome& outcome : outcomes) {
    if (expected != nullptr) {
      reject_for(check::compare_with_default(subject, expected->once, outcome));
    }
  }
  if (!subject.kernel->has_state()) return {std::move(outcomes.front())};
  check::Trial repeated = trials.front();
  repeated.plan.follows_state = true;
  Outcome twice = run(entrant, repeated);
  if (expected != nullptr) {
    reject_for(check::compare_with_default(subject, expected->twice.value(), twice));
  }
  return {std::move(outcomes.front()), std::move(twice)};
}

void Trials::set_globals(const Loaded& entrant) {
  check::write_globals(call_.case_for(entrant.kernel->schema), entrant.kernel->plugin,
                       Internals::state_of(stream_));
}

void Trials::prepare() {
  const auto start = std::chrono::steady_clock::now();
  reference_ = run_thoroughly(standard_, call_.case_for(standard_.kernel->schema));
  const std::chrono::duration<double> checking = std::chrono::steady_clock::now() - start;

  set_globals(standard_);
  Child::limit_time(0);
  const std::vector<Argument> arguments = call_.arguments();
  rotation_.emplace(runtime_, stream_, standard_.handle, Launch{},
                    [&] { return stream_.sample_call(standard_.handle, {}, arguments); });
  if (setup_.timeout != 0) return;
  // A run's limit is also for fetching its results.
  const double seconds = 20e-6 * time(standard_, record(standard_)) + checking.count();
  seconds_ = static_cast<unsigned>(std::ceil(std::max(seconds, 2.0)));
}

bool Trials::compare_made_up(const Loaded& entrant, Case& subject) try {
  retarget(subject, standard_.kernel->schema);
  const Results expected = run_thoroughly(standard_, subject);
  if (entrant.number != 0) {
    retarget(subject, entrant.kernel->schema);
    run_thoroughly(entrant, subject, &expected);
  }
  return check::is_telling(subject, expected.once);
} catch (const Error& error) {
  // A host falls back to the default for such a call, or refuses it.
  if (error.code() != Code::bad_launch) throw;
  return false;
}

/// It may be large, so one run will do if smaller calls have had the others.
void Trials::compare_tuned(const Loaded& entrant, bool is_only_call) {
  const Case& subject = call_.case_for(entrant.kernel->schema);
  if (is_only_call || reference_.twice) {
    run_thoroughly(entrant, subject, &reference_);
    return;
  }
  // With the other poison than the reference had, so that what is left unwritten differs.
  const check::Trial trial =
      check::unwatched_trials_of(subject, context_->device().info().can.reaches_host_memory)[1];
  const auto fault = check::compare_with_default(subject, reference_.once, run(entrant, trial));
  if (fault) run_thoroughly(entrant, subject);  // That may find the cause.
  reject_for(fault);
}

tools::Rotation::Round Trials::record(const Loaded& entrant) {
  announce(entrant, "the call that is timed");
  set_globals(entrant);
  Child::limit_time(4 * seconds_);  // It runs the kernel three times.
  tools::Rotation::Round round = rotation_.value().record(entrant.handle, round_time);
  Child::limit_time(0);
  return round;
}

double Trials::time(const Loaded& entrant, const tools::Rotation::Round& round) {
  announce(entrant, "the call that is timed");
  Child::limit_time(seconds_);
  const double microseconds = rotation_.value().time(round);
  Child::limit_time(0);
  return microseconds;
}

News Trials::try_one(const Loaded& entrant) {
  News news{.entrant = entrant.number, .microseconds = {{}}};
  for (Case& subject : call_.awkward_cases(manifest_of(entrant))) {
    if (compare_made_up(entrant, subject) && !call_.has_sizes_of(subject)) ++news.other_sizes;
  }
  if (entrant.number != 0) compare_tuned(entrant, news.other_sizes == 0);
  if (news.other_sizes == 0 &&
      !check::is_telling(call_.case_for(entrant.kernel->schema), reference_.once)) {
    return {News::Kind::rejected,
            "unchecked: all its results are zeros or NaNs, which a wrong candidate could give as "
            "well; give it other inputs, globals or check.ranges",
            entrant.number};
  }
  const tools::Rotation::Round round = record(entrant);
  for (int i = 0; i < trial_rounds; ++i) news.microseconds[0].push_back(time(entrant, round));
  return news;
}

/// A tuned choice is used at any size. Each grows only while that is quick, and the default right.
void Trials::try_large_sizes(const Loaded& entrant) {
  constexpr std::chrono::milliseconds long_enough{300};
  // A kernel's time may grow as the cube of a size.
  const unsigned usual = std::exchange(seconds_, std::max(seconds_, 10U));
  const std::shared_ptr<void> afterwards(nullptr, [&](void* /*none*/) { seconds_ = usual; });
  call_.grow_each_size(manifest_of(entrant), [&](Case& subject) {
    const auto start = std::chrono::steady_clock::now();
    try {
      compare_made_up(entrant, subject);
    } catch (const Rejection& rejection) {
      if (running_.entrant != 0 || blame(rejection.fault).is_spoilt) throw;
      return false;
    }
    return std::chrono::steady_clock::now() - start < long_enough;
  });
}

News Trials::hold_final(std::span<const tuning::Entrant> finalists) {
  std::vector<Loaded> all{standard_};
  for (const tuning::Entrant& entrant : finalists) {
    all.push_back(load(entrant, static_cast<std::uint32_t>(all.size()), space_, stream_));
  }
  std::vector<tools::Rotation::Round> rounds;
  double each_turn = 0;
  for (const Loaded& entrant : all) {
    rounds.push_back(record(entrant));
    each_turn += time(entrant, rounds.back()) * rounds.back().calls;
  }
  News news{.microseconds = std::vector<std::vector<double>>(all.size())};
  const auto turns = static_cast<std::size_t>(std::clamp(final_time / each_turn, 5.0, 21.0));
  for (std::size_t turn = 0; turn < turns; ++turn) {
    // Each turn starts with another, so that none always follows the same one.
    for (std::size_t place = 0; place < all.size(); ++place) {
      const std::size_t i = (turn + place) % all.size();
      news.microseconds[i].push_back(time(all[i], rounds[i]));
    }
  }
  return news;
}

News Trials::answer(const tuning::Request& request) {
  running_ = {};
  try {
    if (!rotation_) prepare();
    if (request.kind == tuning::Request::Kind::final) return hold_final(request.entrants);
    if (request.entrants.empty()) return try_one(standard_);
    announce({.number = 1}, "its code being loaded");
    const Loaded entrant = load(request.entrants.front(), 1, space_, stream_);
    if (request.kind == tuning::Request::Kind::trial) return try_one(entrant);
    try_large_sizes(entrant);
    return {};
  } catch (const Rejection& rejection) {
    Child::limit_time(0);
    return blame(rejection.fault);
  } catch (const Error& error) {
    Child::limit_time(0);
    const bool is_refused = error.code() == Code::bad_launch || error.code() == Code::unsupported;
    if (is_refused) {
      return {News::Kind::rejected, text("launch: {}", error.what()), running_.entrant};
    }
    const bool is_crash = error.code() == Code::device_fault || error.code() == Code::kernel_failed;
    return blame({is_crash ? Fault::Kind::crash : Fault::Kind::error, error.what()});
  }
}

}  // namespace kerndock::tuner
