// The command that searches for a kernel's quickest configuration.

#include <algorithm>
#include <chrono>

#include "../basic/call_words.hpp"
#include "../basic/progress_line.hpp"
#include "commands.hpp"
#include "config/keys.hpp"

namespace kerndock::cli {
namespace {

/// Shows each trial on a terminal. Elsewhere it writes a line at first, and then every ten seconds.
class SearchProgress {
 public:
  void operator()(const TuneReport& search) {
    const auto quickest =
        std::ranges::min_element(search.timed, {}, &TuneReport::Timed::microseconds);
    const std::string doing =
        text("{:.2f} us by default; so far {:.2f} us with {}", search.timed.front().microseconds,
             quickest->microseconds, to_string(quickest->configuration));
    if (has_terminal()) return line_.show(search.trials(), search.candidates, doing);
    const auto now = std::chrono::steady_clock::now();
    if (search.trials() != 1 && now - last_ < std::chrono::seconds(10)) return;
    last_ = now;
    std::cerr << text("[{}/{}] {}: {}\n", search.trials(), search.candidates, search.kernel, doing);
  }

 private:
  ProgressLine line_;
  std::chrono::steady_clock::time_point last_;
};

/// A bare number is of seconds.
void add_time_option(CLI::App& command, const std::string& flag, config::Duration& time,
                     const std::string& purpose) {
  const auto take = [flag, &time](const std::string& word) {
    try {
      time = config::parse_duration(flag, tools::parse_number(word) ? word + "s" : word);
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
  };
  command.add_option_function<std::string>(flag, take, purpose)->type_name("SECONDS");
}

tools::TuneCommandReport tune_with_progress(const Config& config, tools::TuneCommand command) {
  if (command.shapes.empty() && command.call.kernel.empty()) {
    throw CLI::RequiredError("a kernel, or --shapes,");
  }
  SearchProgress progress;
  command.options.progress = std::ref(progress);
  return tools::tune_kernels(config, command);
}

}  // namespace

void add_tune(CommandLine& line) {
  auto& tune = line.keep<tools::TuneCommand>();
  CLI::App& command = line.add("tune", "Search for a kernel's quickest constants and block",
                               "  kerndock tune matmul m=1024 n=1024 k=1024 -o tuning.toml\n"
                               "  kerndock tune --shapes shapes.toml -o tuning.toml --budget 30",
                               [&] { return tune_with_progress(line.config(), tune); });
  command.add_option("kernel", tune.call.kernel, "plugin.kernel, or a bare name");
  CLI::Option* values = add_values(command, tune.call);
  command.add_option("-o,--output", tune.options.output, "The tuning file to add the winner to");
  command.add_option("--shapes", tune.shapes, "Tune each call in a file from log.shapes")
      ->excludes(values);
  add_time_option(command, "--budget", tune.options.budget,
                  "For each call's search; 120 by default");
  add_time_option(command, "--timeout", tune.options.timeout,
                  "For each run; by default 20 times the default's, and at least 2");
  command.add_option("--seed", tune.options.seed, "For the inputs, and the order of the search");
}

}  // namespace kerndock::cli
