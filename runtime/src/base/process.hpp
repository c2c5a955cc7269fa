#pragma once

// Finding other programs, running them, and capturing their output.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace kerndock {

/// A program and its arguments. They go to it as they are, through no shell.
using Command = std::vector<std::string>;

struct CommandResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error, together.
};

/// Runs `command` in `folder` and waits for it. Throws only if it can't be started.
CommandResult run_command(const Command& command, const fs::path& folder);

/// Where `name` is on the `PATH`, or `name` itself if it holds a slash and can be run.
std::optional<fs::path> find_program(std::string_view name);

}  // namespace kerndock
