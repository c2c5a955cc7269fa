#pragma once

// The commands that need few of the tools, and what a program of commands does.

namespace kerndock::cli {

class CommandLine;

void add_run(CommandLine& line);
void add_bench(CommandLine& line);
void add_build(CommandLine& line);
void add_checksum(CommandLine& line);

/// The whole of `main`, for a program with the commands that `add_commands` adds.
int run_program(int count, const char* const* words, void (*add_commands)(CommandLine&));

}  // namespace kerndock::cli
