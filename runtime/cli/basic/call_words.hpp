#pragma once

// The words that give a call's values, for each command that takes one.

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "tools/run.hpp"

namespace kerndock::cli {

inline std::vector<tools::Assignment> to_assignments(const std::vector<std::string>& words) {
  std::vector<tools::Assignment> assignments;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw CLI::ValidationError("'" + word + "' must be NAME=VALUE");
    }
    assignments.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return assignments;
}

/// Adds the values, which it returns, `--grey` and `--global`.
inline CLI::Option* add_values(CLI::App& command, tools::RunOptions& run) {
  using Words = std::vector<std::string>;
  CLI::Option* values = command.add_option_function<Words>(
      "values", [&](const Words& words) { run.values = to_assignments(words); },
      "NAME=VALUE, where a buffer's VALUE is 1,2,3 or zeros:N or null, or @FILE for .npy, .bin, "
      ".csv, text, .png, .pgm or .ppm");
  command.add_flag("--grey,--gray", run.pictures.grey,
                   "Convert a colour image for a parameter that takes grey");
  command
      .add_option_function<Words>(
          "--global", [&](const Words& words) { run.globals = to_assignments(words); },
          "NAME=VALUE for one of the plugin's globals; repeatable")
      ->allow_extra_args(false);
  return values;
}

}  // namespace kerndock::cli
