#pragma once

// What every command shares: the common options, and the printing of its report as text or as JSON.

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "../json.hpp"
#include "../list.hpp"
#include "../print.hpp"
#include "base/encoding.hpp"
#include "base/system.hpp"

namespace kerndock::cli {

class CommandLine {
 public:
  static constexpr int failure = 1;
  static constexpr int wrong_usage = 2;

  CommandLine();

  /// Reads the words, runs the command that they name, and returns the exit status.
  int run(int count, const char* const* words);

  /// Adds a command. `tool` returns the report to print.
  template <class Tool>
  CLI::App& add(const std::string& name, const std::string& purpose, const std::string& examples,
                Tool tool) {
    return add_to(app_, name, purpose, examples, tool);
  }
  /// Adds one that only has others, and then each of those.
  CLI::App& add_group(const std::string& name, const std::string& purpose,
                      const std::string& examples);
  template <class Tool>
  CLI::App& add_to(CLI::App& group, const std::string& name, const std::string& purpose,
                   const std::string& examples, Tool tool) {
    return *describe(group, name, purpose, examples).callback([this, tool] {
      // What a kernel prints must not spoil the JSON.
      std::optional<DivertedOutput> diverted;
      if (json_) diverted.emplace();
      const auto report = tool();
      diverted.reset();
      print_warnings(report, std::cerr);
      json_ ? print_json(report, std::cout) : print_safely(report);
      if constexpr (requires { report.failed(); }) status_ = report.failed() ? failure : 0;
    });
  }

  /// A place for a command's options, which lasts as long as this.
  template <class Options>
  Options& keep() {
    return *static_cast<Options*>(kept_.emplace_back(std::make_shared<Options>()).get());
  }

  /// What the environment and the common options say, once those have been read.
  [[nodiscard]] Config config() const;

 private:
  /// Much of a report is text from other people's files.
  template <class Report>
  static void print_safely(const Report& report) {
    std::ostringstream out;
    print(report, out);
    std::cout << printable(replace_all(out.view(), "\r\n", "\n"));
  }

  CLI::App& describe(CLI::App& parent, const std::string& name, const std::string& purpose,
                     const std::string& examples);
  void add_common_options(CLI::App& command);

  CLI::App app_;
  int status_ = 0;
  bool json_ = false;
  std::string device_;
  fs::path config_file_;
  std::vector<fs::path> plugins_;
  std::vector<fs::path> installed_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace kerndock::cli
