#include "tools/tune.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/tidy_exit.hpp"
#include "config/shapes_file.hpp"
#include "config/tuning_file.hpp"
#include "core/internals.hpp"

namespace kerndock::tools {
namespace {

TuneReport tune_call(const Runtime& runtime, const RunOptions& call, const TuneOptions& options) {
  if (!file_of(call.kernel).empty()) {
    fail(Code::bad_argument, "tuning needs a manifest, which `kerndock new NAME --from {}` drafts",
         file_of(call.kernel));
  }
  Stream stream = runtime.stream();
  const std::shared_ptr<Context>& context = Internals::context_of(stream);
  const Kernel kernel = Internals::handle_for(context->registry.kernel(call.kernel), context);
  const CommandLineCall typed = read_call(kernel, call);
  set_globals(runtime, stream, kernel, call);
  TuneReport report = typed.pass_to(
      [&](std::span<const Argument> given) { return stream.tune_list(kernel, options, given); });
  report.warnings.insert(report.warnings.end(), typed.warnings().begin(), typed.warnings().end());
  return report;
}

/// `like` has the globals, of which the call gets those of its own plugin.
RunOptions options_for(const config::NotedCall& noted, RunOptions like, const Runtime& runtime) {
  const std::string plugin = noted.kernel.substr(0, noted.kernel.find('.') + 1);
  std::erase_if(like.globals, [&](const Assignment& global) {
    return !runtime.global(global.name).name.starts_with(plugin);
  });
  like.kernel = noted.kernel;
  for (const auto* words : {&noted.sizes, &noted.scalars}) {
    for (const std::string& word : *words) {
      const std::size_t equals = word.find('=');
      like.values.push_back({word.substr(0, equals), word.substr(equals + 1)});
    }
  }
  return like;
}

void tune_shapes(const Runtime& runtime, const TuneCommand& command, TuneCommandReport& report) {
  std::vector<config::NotedCall> calls = config::read_shapes_file(command.shapes);
  const std::string& only = command.call.kernel;
  if (!only.empty()) {
    const Stream stream = runtime.stream();
    const std::string name = Internals::context_of(stream)->registry.kernel(only).schema.full_name;
    std::erase_if(calls, [&](const config::NotedCall& call) { return call.kernel != name; });
  }
  if (calls.empty()) {
    fail(Code::not_found, "{} has no calls{}", command.shapes.native(),
         only.empty() ? "" : " of " + only);
  }
  if (!command.options.output.empty()) config::open_tuning_file(command.options.output);
  for (const config::NotedCall& call : calls) {
    try {
      report.searches.push_back(
          tune_call(runtime, options_for(call, command.call, runtime), command.options));
      if (report.searches.back().was_interrupted) return;
    } catch (const Error& error) {
      if (error.code() == Code::interrupted) return;
      report.problems.push_back(
          text("passing over {} with {}: {}", call.kernel, join(call.sizes, " "), error.what()));
    }
  }
}

}  // namespace

TuneCommandReport tune_kernels(Config config, const TuneCommand& command) {
  // The first may be what this is about to write, and the second what it reads.
  const fs::path in_force = std::exchange(config.tuning_file, {});
  config.shapes_file.clear();
  const Runtime runtime(config);
  const UnhurriedExit to_keep_what_is_found;
  TuneCommandReport report{{}, command.options.output, !command.shapes.empty()};
  report.is_of_shapes
      ? tune_shapes(runtime, command, report)
      : report.searches.push_back(tune_call(runtime, command.call, command.options));
  report.warnings = report.problems;
  for (const TuneReport& search : report.searches) {
    report.warnings.insert(report.warnings.end(), search.warnings.begin(), search.warnings.end());
  }
  std::error_code ignored;
  if (!config.lock_file.empty() && fs::equivalent(in_force, report.file, ignored)) {
    report.warnings.push_back(
        text("the lock covers {}, so run `kerndock lock` before the deployment next starts",
             report.file.native()));
  }
  return report;
}

}  // namespace kerndock::tools
