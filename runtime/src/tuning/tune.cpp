#include "tuning/tune.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/interruption.hpp"
#include "base/system.hpp"
#include "bind/limits.hpp"
#include "bind/sizes.hpp"
#include "compile/workspace.hpp"
#include "registry/tuned_code.hpp"
#include "tuning/candidates.hpp"
#include "tuning/compile_ahead.hpp"
#include "tuning/trial_process.hpp"
#include "tuning/variables.hpp"
#include "tuning/verdict.hpp"

namespace kerndock::tuning {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t most_finalists = 5;
/// How often a long search keeps what it has found, in case its process is killed.
constexpr std::chrono::seconds keeping_period{30};

void check_options(const TuneOptions& options) {
  constexpr std::chrono::hours most{24};
  const auto check = [&](std::string_view name, std::chrono::duration<double> time) {
    if (time.count() >= 0 && time <= most) return;
    fail(Code::bad_argument, "the {} is {} s, but must be from 0 to 24 hours", name, time.count());
  };
  check("budget", options.budget);
  check("timeout", options.timeout);
}

Entrant entrant_for(const Configuration& configuration, std::vector<image::Image> images) {
  Entrant entrant{{}, configuration.block, std::move(images)};
  for (const auto& [name, value] : configuration.constants) entrant.constants.push_back(value);
  return entrant;
}

class Tuner {
 public:
  Tuner(Sample sample, const TuneOptions& options)
      : kernel_(sample.kernel),
        device_(sample.device.info()),
        options_(options),
        deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(options.budget)),
        space_(plugin().manifest(), kernel_.schema, sample.call.variant->symbol),
        report_{.kernel = kernel_.schema.full_name,
                .function = sample.call.variant->symbol,
                .device = device_.name,
                .model = device_.model,
                .sizes = bind::sizes_of(sample.call),
                .best = {space_.at(0)}},
        known_(options.output.empty() ? std::vector<config::TunedEntry>()
                                      : config::open_tuning_file(options.output)),
        standard_{report_.best, sum_of(report_.best)},
        candidates_(list_candidates(sample)),
        process_(Setup{.device = device_.name,
                       .manifest = plugin().manifest().source,
                       .origin = plugin().manifest().origin,
                       .kernel = kernel_.schema.name,
                       .function = report_.function,
                       .arguments = std::move(sample.arguments),
                       .globals = std::move(sample.globals),
                       .standard = entrant_for(report_.best, compile(report_.best)),
                       .seed = options.seed,
                       .timeout = options.timeout.count()}) {}

  TuneReport run() && {
    try_default();
    try {
      search();
      hold_final();
    } catch (const Error& error) {
      if (error.code() != Code::interrupted) throw;
      report_.was_interrupted = true;
      const std::atomic<bool> never{false};
      const WorkingForAnother uninterrupted(never);
      hold_final();
    }
    if (report_.is_default && report_.timed.size() == 1 && !report_.rejected.empty()) {
      report_.warnings.emplace_back("every candidate but the default was rejected");
    }
    return std::move(report_);
  }

 private:
  struct Finalist {
    Configuration configuration;
    std::string code;  ///< Its sum, from before it was compiled.
    std::vector<image::Image> images{};
    double microseconds = 0;
    bool is_exact = false;
  };

  [[nodiscard]] const registry::Plugin& plugin() const { return kernel_.plugin.plugin(); }

  [[nodiscard]] std::string sum_of(const Configuration& configuration) const {
    return registry::code_sum(plugin(), space_.schema_for(configuration));
  }

  [[nodiscard]] std::vector<image::Image> compile(const Configuration& configuration) const {
    return kernel_.plugin.unopened_images(space_.manifest_for(configuration), device_);
  }

  /// As `Space::admitted`. Throws `unsupported` if the kernel can't have other constants.
  [[nodiscard]] std::vector<std::size_t> constants_to_try() const {
    if (space_.size() == 1) return {0};
    const std::string code = kernel_.plugin.source_text(kernel_.schema);
    if (may_share_variables(kernel_, space_.manifest_for(standard_.configuration), device_)) {
      fail(Code::unsupported,
           "its file may have __device__ variables that the host or other kernels use, and each "
           "configuration would have its own; pass them as buffers, or give it a file of its own");
    }
    return space_.admitted(code);
  }

  Candidates list_candidates(const Sample& sample) {
    bind::check_limits(sample.call, sample.device.limits());
    std::vector<std::size_t> indices{0};
    try {
      indices = constants_to_try();
    } catch (const Error& error) {
      if (error.code() != Code::unsupported) throw;
      const std::string why =
          text("{}'s constants can't be tuned: {}", report_.kernel, error.what());
      if (!kernel_.schema.searches_block(space_.variant())) fail(error.code(), "{}", why);
      report_.warnings.push_back(why);
    }
    Candidates found = find_candidates(space_, std::move(indices), sample.call,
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
    note_timed(standard_, outcome);
    report_.default_microseconds = report_.microseconds = standard_.microseconds;
    tell_progress();
  }

  void note_timed(Finalist& passed, const News& outcome) {
    passed.microseconds = std::ranges::min(outcome.microseconds.at(0));
    passed.is_exact = outcome.other_sizes == 0;
    report_.timed.push_back({passed.configuration, passed.microseconds});
  }

  void tell_progress() const {
    if (options_.progress) options_.progress(report_);
  }

  /// The file's winners for this function, so that a new search starts from what the last found.
  std::deque<std::size_t> take_known(Search& search) const {
    std::deque<std::size_t> first;
    for (const config::TunedEntry& entry : known_) {
      const auto found = std::ranges::find(candidates_.list, entry.choice.configuration);
      if (entry.kernel != report_.kernel || found == candidates_.list.end()) continue;
      const std::size_t index = found - candidates_.list.begin();
      if (!search.take(index)) continue;
      entry.sizes == report_.sizes ? first.push_front(index) : first.push_back(index);
    }
    return first;
  }

  void search() {
    Search search(candidates_.points, options_.seed);
    search.take(0);
    search.tell(0, standard_.microseconds);
    const auto compile_one = [&](std::size_t index) { return compile(candidates_.list[index]); };
    CompileAhead ahead(search, take_known(search), compile_one, core_count());
    Clock::time_point kept = Clock::now();
    while (std::optional<CompileAhead::Compiled> compiled = ahead.next(deadline_)) {
      ahead.tell(compiled->candidate, try_candidate(*compiled));
      tell_progress();
      // On the CPU the compilers would spoil the final's times.
      if (device_.can.runs_gpu_code && has_news_ && Clock::now() - kept > keeping_period) {
        hold_final();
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
      const std::string why = compile::summarize_failure(error.what(), plugin().location());
      return reject(configuration, "compile: " + replace_all(why, "it didn't compile: ", ""));
    }
    const News outcome = process_.ask({false, {entrant_for(configuration, compiled.images)}});
    if (outcome.kind != News::Kind::passed) {
      return reject(configuration, (outcome.entrant == 0 ? "unchecked: the default fails where "
                                                           "this would run: "
                                                         : "") +
                                       outcome.text);
    }
    Finalist passed{configuration, sum_of(configuration), compiled.images};
    note_timed(passed, outcome);
    const double time = passed.microseconds;
    const auto place = std::ranges::upper_bound(finalists_, time, {}, &Finalist::microseconds);
    has_news_ = has_news_ || place == finalists_.begin();
    finalists_.insert(place, std::move(passed));
    if (finalists_.size() > most_finalists) finalists_.pop_back();
    return time;
  }

  std::nullopt_t reject(const Configuration& configuration, std::string reason) {
    std::erase_if(report_.timed,
                  [&](const auto& each) { return each.configuration == configuration; });
    report_.rejected.push_back({configuration, std::move(reason)});
    return std::nullopt;
  }

  /// The default's times, and then those of the finalists that lasted.
  std::vector<Rounds> time_finalists() {
    while (true) {
      Request request{true, {}};
      for (const Finalist& each : finalists_) {
        request.entrants.push_back(entrant_for(each.configuration, each.images));
      }
      News outcome = process_.ask(request);
      if (outcome.kind == News::Kind::passed) return std::move(outcome.microseconds);
      if (outcome.entrant == 0 || outcome.entrant > finalists_.size()) {
        fail(Code::kernel_failed, "{}'s default configuration failed in the final: {}",
             report_.kernel, outcome.text);
      }
      const auto failed = finalists_.begin() + (outcome.entrant - 1);
      reject(failed->configuration, outcome.text);
      finalists_.erase(failed);
    }
  }

  void hold_final() {
    const std::vector<Rounds> times = time_finalists();
    const std::size_t index = find_winner(times);
    const Finalist& winner = index == 0 ? standard_ : finalists_.at(index - 1);
    report_.best = winner.configuration;
    report_.is_default = index == 0;
    report_.microseconds = median_of(times[index]);
    report_.default_microseconds = median_of(times.front());
    has_news_ = false;
    if (sum_of(standard_.configuration) != standard_.code) {
      fail(Code::bad_plugin, "{}'s files changed while it was being tuned", report_.kernel);
    }
    if (options_.output.empty()) return;
    config::add_to_tuning_file(options_.output,
                               {.kernel = report_.kernel,
                                .choice = {report_.function, report_.best},
                                .device = device_.model,
                                .arch = device_.target(),
                                .sizes = report_.sizes,
                                .is_exact = index != 0 && winner.is_exact,
                                .code = winner.code,
                                .microseconds = report_.microseconds,
                                .default_microseconds = report_.default_microseconds});
  }

  const registry::KernelEntry& kernel_;
  const backend::DeviceInfo& device_;
  const TuneOptions& options_;
  const Clock::time_point deadline_;
  const manifest::Space space_;
  TuneReport report_;
  const std::vector<config::TunedEntry> known_;
  Finalist standard_;
  const Candidates candidates_;
  TrialProcess process_;
  std::vector<Finalist> finalists_;  ///< The quickest first.
  bool has_news_ = false;            ///< Whether that one is new since the last final.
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
