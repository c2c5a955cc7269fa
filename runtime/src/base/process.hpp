#pragma once

// Finding other programs, running them, and capturing their output.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/spawn.hpp"

namespace kerndock {

struct CommandResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error, together.
};

/// Runs `command` in `folder` and waits for it. It inherits no descriptor and nothing of how this
/// process treats signals. Each of `variables` is `NAME=VALUE` to set in its environment, or `NAME`
/// to leave out.
///
/// Throws if it can't be started, or if the wait is interrupted. It ends then, with all that it has
/// started, as it does if this process dies.
CommandResult run_command(const Command& command, const fs::path& folder,
                          std::span<const std::string> variables = {});

/// Where `name` is on the `PATH`, or `name` itself if it holds a slash and can be run.
std::optional<fs::path> find_program(std::string_view name);

}  // namespace kerndock
