#pragma once

// The commands, by whom they are for.

#include "../basic/basic_commands.hpp"
#include "../basic/command_line.hpp"

namespace kerndock::cli {

/// `run`, `bench`, `tune`, `list` and `inspect`.
void add_calling_commands(CommandLine& line);
void add_tune(CommandLine& line);
/// `new`, `build`, `checksum`, `sign`, `header` and `check`.
void add_authoring_commands(CommandLine& line);
/// `cache`, `config`, `lock` and `doctor`.
void add_operating_commands(CommandLine& line);

}  // namespace kerndock::cli
