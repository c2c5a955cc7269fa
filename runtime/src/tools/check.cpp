#include "tools/check.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "backend/backends.hpp"
#include "base/child.hpp"
#include "base/fail.hpp"
#include "compile/toolchain.hpp"
#include "config/settings.hpp"
#include "registry/source_plugin.hpp"
#include "tools/check/cases.hpp"
#include "tools/check/gradient_check.hpp"
#include "tools/check/judge.hpp"
#include "tools/check/reporter.hpp"
#include "tools/check/samples.hpp"
#include "tools/check/subject.hpp"

namespace kerndock::tools {
namespace {

/// Where every kernel is checked, since only there can it be watched.
std::string host_device() { return backend::device_with(ArrayView::on_host); }

using check::Case;
using check::Outcome;
using check::Trial;
using Clock = std::chrono::steady_clock;

/// As a shell would need it.
std::string for_shell(const std::string& word) {
  const auto needs_no_quotes = [](char c) {
    return is_name_character(c) || std::string_view("./-:").find(c) != std::string_view::npos;
  };
  return std::all_of(word.begin(), word.end(), needs_no_quotes)
             ? word
             : "'" + replace_all(word, "'", "'\\''") + "'";
}

fs::path folder_of(const registry::KernelEntry& kernel) {
  const fs::path location = kernel.plugin.plugin().location();
  return is_folder(location) ? location : location.parent_path();
}

bool has_host_compiler() try {
  return !compile::find_host_compiler().empty();
} catch (const Error&) {
  return false;
}

check::Cases cases_of(registry::KernelEntry& kernel, const CheckOptions& options) {
  check::Cases cases = check::make_cases(kernel.plugin.plugin().manifest(), kernel.schema,
                                         folder_of(kernel), options.seed);
  check::add_sampled_cases(kernel, options.samples, folder_of(kernel), options.seed, cases);
  return cases;
}

/// One kernel's cases, and what has come of them so far.
class KernelCheck {
 public:
  KernelCheck(registry::KernelEntry& kernel, const CheckOptions& options, std::string command)
      : kernel_(kernel),
        options_(options),
        cases_(cases_of(kernel, options)),
        report_(kernel.schema, std::move(command), options.seed, cases_.skipped),
        gradients_(kernel, options.seed, cases_.list.size() + 1, options.only_case, report_) {
    const std::size_t count = cases_.list.size() + gradients_.case_count();
    if (options.only_case == 0 || options.only_case > count) {
      fail(Code::bad_argument, "{} has {}, so there is no case {}", report_.name,
           counted(static_cast<std::int64_t>(count), "case"), *options.only_case);
    }
    for (const Case& subject : cases_.list) {
      const bool is_wanted = !options.only_case || options.only_case == number_of(subject);
      if (is_wanted) open_.push_back({&subject});
    }
  }

  void run_on_cpu(const std::shared_ptr<Context>& context, Clock::duration& time_left) {
    if (!load_cpu_code(*context)) return;
    Clock::duration spent{};
    for (Standing& standing : open_) {
      if (time_left <= Clock::duration::zero() || spent > options_.time_for_each) {
        report_.cases = 0;
        report_.skipped.emplace_back("the time ran out before its last case");
        return open_.clear();
      }
      const Clock::time_point start = Clock::now();
      const std::vector<Trial> trials = check::trials_of(*standing.subject, true);
      conclude(standing, trials, check::run_on_cpu(trials, context, options_.seconds),
               host_device());
      const Clock::duration took = Clock::now() - start;
      spent += took;
      time_left -= took;
      if (!report_.findings.empty() && report_.findings.back().fault.kind == Fault::Kind::timeout) {
        report_.skipped.emplace_back("the cases after the one that didn't finish");
        return std::exchange(open_, {}).clear();
      }
    }
    gradients_.run_on_cpu(context, options_.seconds);
  }

  /// A case that has failed already might hang the GPU, and would say nothing new.
  void add_gpu_trials(std::vector<Trial>& trials) {
    for (Standing& standing : open_) {
      standing.first_gpu_trial = trials.size();
      if (standing.failed) continue;
      for (const Trial& trial : check::trials_of(*standing.subject, false)) trials.push_back(trial);
      standing.gpu_trials = trials.size() - standing.first_gpu_trial;
    }
    gradients_.add_gpu_trials(trials);
  }

  void take_gpu_outcomes(std::span<const Trial> trials, std::span<const Outcome> outcomes,
                         const std::string& gpu) {
    for (Standing& standing : open_) {
      if (standing.gpu_trials == 0) continue;
      conclude(standing, trials.subspan(standing.first_gpu_trial, standing.gpu_trials),
               outcomes.subspan(standing.first_gpu_trial, standing.gpu_trials), gpu);
    }
    gradients_.take_gpu_outcomes(outcomes, gpu);
  }

  CheckReport::Kernel finish() && {
    // A launch that is refused at some sizes keeps its promises. One that is always refused is
    // wrong.
    const bool has_steps = kernel_.schema.has_steps();
    const auto ran =
        std::ranges::count_if(open_, [](const Standing& some) { return some.first.has_value(); });
    if (refused_ != nullptr && (ran == 0 || (has_steps && !has_run_with_elements_))) {
      add(*refused_, {Fault::Kind::error, refusal_}, host_device());
    } else if (refused_ != nullptr && has_steps) {
      report_.notes.push_back(text("a step refused {}, as in: {}",
                                   counted(std::ssize(open_) - ran, "case"),
                                   report_.without_name(refusal_)));
    }
    gradients_.finish();
    return std::move(report_);
  }

 private:
  struct Standing {
    const Case* subject;
    std::optional<Outcome> first{};  ///< On the first device that ran it.
    bool failed = false;
    std::size_t first_gpu_trial = 0;
    std::size_t gpu_trials = 0;
  };

  [[nodiscard]] const manifest::Manifest& manifest() const {
    return kernel_.plugin.plugin().manifest();
  }
  [[nodiscard]] std::size_t number_of(const Case& subject) const {
    return &subject - cases_.list.data() + 1;
  }

  /// Once, so that each process needn't.
  bool load_cpu_code(Context& context) {
    backend::Device& cpu = context.device();
    try {
      if (kernel_.schema.has_steps()) {
        registry::Callee::latest(kernel_).load_all(cpu);
        return true;
      }
      if (manifest().build.cpu == false) fail(Code::unsupported, "its manifest has cpu = false");
      std::erase_if(open_, [&](const Standing& standing) {
        const Case& subject = *standing.subject;
        return subject.kernel->choice ? !load_sample(context, subject)
                                      : !load_variant(kernel_, cpu, *subject.bind());
      });
      return true;
    } catch (const Error& error) {
      const bool may_lack = error.code() == Code::build_failed && manifest().build.cpu != true &&
                            !fails_for_gpu_too();
      if (error.code() == Code::unsupported || may_lack) {
        report_.skipped.push_back("on cpu: " + report_.without_name(error.what()));
      } else if (!open_.empty()) {
        add(*open_.front().subject, {Fault::Kind::error, error.what()}, host_device());
        open_.clear();
      }
      return false;
    }
  }

  /// Returns false if it can't be had. That is a fault, unless there is no compiler.
  bool load_sample(Context& context, const Case& subject) {
    if (unloadable_.contains(subject.kernel)) return false;
    try {
      return load_variant(check::kernel_of(subject, context), context.device(), *subject.bind());
    } catch (const Error& error) {
      if (error.code() == Code::interrupted) throw;
      unloadable_.insert(subject.kernel);
      const std::string why = report_.without_name(error.what());
      if (error.code() != Code::unsupported && has_host_compiler()) {
        add(subject, {Fault::Kind::error, why}, host_device());
      } else {
        check::add_once(report_.skipped, "some of its constants, on cpu: " + why);
      }
      return false;
    }
  }

  /// Returns false for a call that none of the kernel's variants is for.
  bool load_variant(registry::KernelEntry& kernel, backend::Device& cpu, const bind::Call& call) {
    try {
      const auto& function = kernel.callable(cpu, *call.signature, *call.variant).function;
      if (function && !function->checks_accesses) {
        check::add_once(
            report_.notes,
            "its CPU code is from source, where overruns of shared and local arrays and "
            "misaligned accesses can't be seen");
      }
      if (call.variant->pointwise && !function->checks_accesses) {
        check::add_once(report_.skipped, "its pointwise, since its CPU code is from source");
      } else if (call.variant->pointwise && call.pointwise_run() == 0 && !call.has_no_blocks() &&
                 call.pointwise_elements() != 0) {
        check::add_once(report_.notes,
                        "its pointwise promises nothing where a launch has several axes, a grid of "
                        "the caller's, or a run that isn't from 1 to 2^31 - 1");
      }
      return true;
    } catch (const Error& error) {
      if (error.code() != Code::bad_argument) throw;
      return false;
    }
  }

  /// Then the source is simply wrong. With no CUDA compiler, that can't be told. NVRTC may start
  /// the driver, after which no child of this process could use it.
  [[nodiscard]] bool fails_for_gpu_too() const {
    Child compiler([&](const Descriptor& parent) {
      try {
        std::ignore = kernel_.plugin.images(kernel_.schema.sources, backend::device_for("sm_90"));
      } catch (const Error& error) {
        parent.write(error.what(), "the parent process");
      }
    });
    return compiler.wait().written.find(" failed on ") != std::string::npos;
  }

  void conclude(Standing& standing, std::span<const Trial> trials,
                std::span<const Outcome> outcomes, const std::string& device) {
    for (const Outcome& outcome : outcomes) {
      if (outcome.declined == Code::bad_launch || outcome.declined == Code::bad_argument) {
        refused_ = standing.subject;
        refusal_ = outcome.reason;
      } else if (outcome.declined && declined_on_.insert(device).second) {
        report_.skipped.push_back(text("on {}: {}", device, report_.without_name(outcome.reason)));
      }
      if (outcome.declined) return;
    }
    check::add_once(report_.devices, device);
    std::optional<Fault> fault = check::judge(trials, outcomes);
    if (!standing.first) {
      ++report_.cases;
      has_run_with_elements_ |= std::ranges::any_of(
          outcomes.front().outputs, [](const auto& output) { return !output.empty(); });
      standing.first = outcomes.front();
    } else if (!fault) {
      fault = check::compare_devices(*standing.subject, *standing.first, outcomes.front());
    }
    standing.failed = fault.has_value();
    if (fault) add(*standing.subject, *fault, device);
  }

  void add(const Case& subject, const Fault& fault, const std::string& device) {
    report_.add(subject, number_of(subject), fault, device);
  }

  registry::KernelEntry& kernel_;
  const CheckOptions& options_;
  check::Cases cases_;
  check::Reporter report_;
  check::GradientCheck gradients_;
  std::vector<Standing> open_;
  std::set<std::string> declined_on_;
  std::set<const schema::KernelSchema*> unloadable_;
  const Case* refused_ = nullptr;
  std::string refusal_;
  bool has_run_with_elements_ = false;
};

}  // namespace

CheckReport check_kernels(Config config, const CheckOptions& options) {
  config.isolate.clear();  // Each run has a process of its own, and is watched from inside that.
  config.tuning_file.clear();
  config.shapes_file.clear();
  const check::Subject subject(options.subject, config);
  std::string command = "kerndock check " + for_shell(options.subject);
  for (const fs::path& path : subject.other_paths()) command += " --plugins " + for_shell(path);
  if (!config.pipelines.empty()) {
    command += " --config " + for_shell(config::origin_of(config, "pipelines"));
  }
  if (config.device != "auto") command += " --device " + for_shell(config.device);
  if (options.samples) command += text(" --samples {}", *options.samples);
  const std::string device = check::find_device(config);

  Config on_cpu = config;
  on_cpu.device = host_device();
  const auto context = std::make_shared<Context>(on_cpu);
  std::deque<KernelCheck> checks;
  const std::vector<registry::KernelEntry*> kernels =
      subject.kernels(context->registry, options.kernel);
  Progress progress(options.progress, kernels.size() + (device == host_device() ? 0 : 1));
  Clock::duration time_left = options.time_in_all;
  for (registry::KernelEntry* kernel : kernels) {
    progress.begin("checking " + kernel->schema.full_name);
    checks.emplace_back(*kernel, options, command).run_on_cpu(context, time_left);
  }

  CheckReport report;
  if (device == host_device()) {
    report.no_gpu_because =
        config.device == host_device() ? "the device is set to cpu" : "there is none";
  } else {
    progress.begin("checking them all on " + device);
    std::vector<Trial> trials;
    for (KernelCheck& kernel : checks) kernel.add_gpu_trials(trials);
    config.log_level = "error";
    const std::vector<Outcome> outcomes = check::run_on_gpu(trials, config, options.seconds);
    for (KernelCheck& kernel : checks) kernel.take_gpu_outcomes(trials, outcomes, device);
  }
  for (KernelCheck& kernel : checks) report.kernels.push_back(std::move(kernel).finish());
  report.strict = options.strict;
  if (report.count("skipped") == report.kernels.size()) {
    report.warnings.push_back(text(
        "NOTHING WAS CHECKED: every kernel was skipped, for the reason that is given with it{}",
        options.strict ? "" : ". With --strict, that is a failure"));
  }
  return report;
}

}  // namespace kerndock::tools
