#include "tuning/tune.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/fail.hpp"
#include "base/interruption.hpp"
#include "base/system.hpp"
#include "bind/limits.hpp"
#include "bind/sizes.hpp"
#include "compile/workspace.hpp"
#include "tuning/candidates.hpp"
#include "tuning/compile_ahead.hpp"
#include "tuning/finals.hpp"
#include "tuning/keeper.hpp"

namespace kerndock::tuning {
namespace {

using Clock = std::chrono::steady_clock;

/// How often a long search keeps what it has found, in case its process is killed.
constexpr std::chrono::minutes keeping_period{2};

void check_options(const TuneOptions& options) {
  constexpr std::chrono::hours most{24};
  const auto check = [&](std::string_view name, std::chrono::duration<double> time) {
    if (time.count() >= 0 && time <= most) return;
    fail(Code::bad_argument, "the {} is {} s, but must be from 0 to 24 hours", name, time.count());
  };
  check("budget", options.budget);
  check("timeout", options.timeout);
}

Setup with_call(Setup setup, Sample& sample) {
  setup.arguments = std::move(sample.arguments);
  setup.globals = sample.globals;
  return setup;
}

class Tuner {
 public:
  Tuner(Sample sample, const TuneOptions& options)
      : options_(options),
        deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(options.budget)),
        subject_(sample.kernel, sample.call.variant->symbol, sample.device.info()),
        report_{.kernel = sample.kernel.schema.full_name,
                .function = sample.call.variant->symbol,
                .device = subject_.device.name,
                .model = subject_.device.model,
                .sizes = bind::sizes_of(sample.call),
                .best = subject_.standard},
        keeper_(options.output, subject_, report_),
        candidates_(list_candidates(sample)),
        process_(with_call(subject_.setup(subject_.device, options), sample)),
        audit_(subject_, options, std::move(sample.globals), report_.warnings),
        finals_(subject_, process_, audit_, report_) {}

  TuneReport run() && {
    try_default();
    try {
      search();
      keeper_.keep(finals_.hold());
    } catch (const Error& error) {
      if (error.code() != Code::interrupted) throw;
      report_.was_interrupted = true;
      const std::atomic<bool> never{false};
      const WorkingForAnother uninterrupted(never);
      keeper_.keep(finals_.hold());
    }
    if (from_progress_) std::rethrow_exception(from_progress_);
    if (report_.timed.size() == 1 && !report_.rejected.empty()) {
      report_.warnings.emplace_back("every candidate but the default was rejected");
    }
    return std::move(report_);
  }

 private:
  Candidates list_candidates(const Sample& sample) {
    bind::check_limits(sample.call, sample.device.limits());
    std::vector<std::size_t> indices{0};
    try {
      indices = subject_.constants_to_try(report_.warnings);
    } catch (const Error& error) {
      if (error.code() != Code::unsupported) throw;
      const std::string why =
          text("{}'s constants can't be tuned: {}", report_.kernel, error.what());
      if (!sample.kernel.schema.searches_block(*sample.call.variant)) fail(error.code(), "{}", why);
      report_.warnings.push_back(why);
    }
    Candidates found = find_candidates(subject_.space, std::move(indices), sample.call,
                                       sample.device.limits(), options_.seed);
    report_.configurations = found.combinations;
    report_.candidates = found.list.size();
    if (found.is_sample) {
      report_.warnings.push_back(text(
          "the search is among a sample of {} configurations; add a `require` to rule more out",
          max_candidates));
    }
    return found;
  }

  void try_default() {
    const News outcome = process_.ask({});
    if (outcome.kind != News::Kind::passed) {
      fail(Code::kernel_failed, "{} can't be tuned, since its default configuration fails: {}",
           report_.kernel, outcome.text);
    }
    finals_.enter(subject_.standard, outcome);
  }

  /// What the host throws ends the search as an interruption does.
  void tell_progress() {
    try {
      if (options_.progress) options_.progress(report_);
    } catch (...) {
      from_progress_ = std::current_exception();
      fail(Code::interrupted, "interrupted");
    }
  }

  /// So that a new search starts from what the last found.
  std::deque<std::size_t> take_known(Search& search) {
    std::deque<std::size_t> first;
    for (const Configuration& known : keeper_.known()) {
      const std::size_t index =
          std::ranges::find(candidates_.list, known) - candidates_.list.begin();
      if (search.take(index)) first.push_back(index);
      const bool is_ruled_out = index == candidates_.list.size() && !candidates_.is_sample;
      if (is_ruled_out && &known == &keeper_.known().front()) keeper_.disregard_incumbent();
    }
    return first;
  }

  void search() {
    tell_progress();
    Search search(candidates_.points, options_.seed);
    search.take(0);
    search.tell(0, report_.default_microseconds);
    const auto compile = [&](std::size_t index) {
      return subject_.entrant(candidates_.list[index], subject_.device);
    };
    CompileAhead ahead(search, take_known(search), compile, core_count());
    Clock::time_point kept = Clock::now();
    while (std::optional<CompileAhead::Compiled> compiled = ahead.next(deadline_)) {
      ahead.tell(compiled->candidate, try_candidate(*compiled));
      tell_progress();
      // On the CPU the compilers would spoil the final's times.
      if (subject_.device.can.runs_gpu_code && !options_.output.empty() && finals_.has_news() &&
          Clock::now() - kept > keeping_period) {
        keeper_.keep(finals_.hold());
        kept = Clock::now();
      }
    }
  }

  /// Returns its time, unless it is rejected.
  std::optional<double> try_candidate(const CompileAhead::Compiled& compiled) {
    const Configuration& configuration = candidates_.list[compiled.candidate];
    try {
      if (compiled.failure) std::rethrow_exception(compiled.failure);
    } catch (const Error& error) {
      if (error.code() != Code::build_failed && error.code() != Code::bad_manifest) throw;
      subject_.check_compiles();  // Or it is no fault of the candidate's.
      const std::string why =
          compile::summarize_failure(error.what(), subject_.plugin().location());
      finals_.reject(configuration, "compile: " + replace_all(why, "it didn't compile: ", ""));
      return std::nullopt;
    }
    const News outcome = process_.ask({Request::Kind::trial, {compiled.entrant}});
    if (outcome.kind == News::Kind::passed) return finals_.enter(configuration, outcome);
    const char* start =
        outcome.entrant == 0 ? "unchecked: the default fails where this would run: " : "";
    finals_.reject(configuration, start + outcome.text);
    return std::nullopt;
  }

  const TuneOptions& options_;
  const Clock::time_point deadline_;
  const Subject subject_;
  TuneReport report_;
  Keeper keeper_;
  const Candidates candidates_;
  TrialProcess process_;
  Audit audit_;
  Finals finals_;
  std::exception_ptr from_progress_;
};

}  // namespace

void check_can_tune(const schema::KernelSchema& kernel) {
  if (!kernel.is_launched()) {
    bind::refuse(kernel,
                 "it is {}, so tune the kernels that it calls; log.shapes notes their calls",
                 kernel.host ? "a host function" : "made of steps");
  }
  if (std::ranges::none_of(kernel.signatures.front().variants, &schema::Variant::declares_grid)) {
    bind::refuse(kernel,
                 "its schema has no threads or grid, and a call that gives its own is never tuned");
  }
}

void check_can_tune(const bind::Call& call) {
  if (!call.kernel->can_tune(*call.variant)) {
    call.refuse("there is nothing to tune: give it `constants`, or say `tunable = true`");
  }
  if (call.has_no_blocks()) call.refuse("the call launches nothing, so there is nothing to time");
}

TuneReport tune(Sample sample, const TuneOptions& options) {
  check_options(options);
  return Tuner(std::move(sample), options).run();
}

}  // namespace kerndock::tuning
