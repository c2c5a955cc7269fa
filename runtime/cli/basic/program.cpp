// Running a command line as a process: its signals, its last error and its exit status.

#include <exception>
#include <iostream>
#include <string>

#include "base/encoding.hpp"
#include "base/tidy_exit.hpp"
#include "basic_commands.hpp"
#include "command_line.hpp"

namespace kerndock::cli {

int run_program(int count, const char* const* words, void (*add_commands)(CommandLine&)) {
  catch_ending_signals();
  int status = CommandLine::failure;
  std::string problem;
  try {
    CommandLine line;
    add_commands(line);
    status = line.run(count, words);
  } catch (const std::bad_alloc&) {
    problem = "the host has run out of memory";
  } catch (const std::exception& error) {
    problem = printable(error.what());
  }
  std::cout.flush();
  end_if_signalled();
  if (!problem.empty()) std::cerr << "kerndock: " << problem << '\n';
  return status;
}

}  // namespace kerndock::cli
