// The `kerndock` command: this folder reads the command line, a tool does the work, and the result
// is printed as text or as JSON.

#include <exception>
#include <iostream>
#include <string>

#include "base/encoding.hpp"
#include "base/tidy_exit.hpp"
#include "commands.hpp"

int main(int count, char** words) {
  kerndock::catch_ending_signals();
  int status = kerndock::cli::CommandLine::failure;
  std::string problem;
  try {
    kerndock::cli::CommandLine line;
    add_calling_commands(line);
    add_authoring_commands(line);
    add_operating_commands(line);
    status = line.run(count, words);
  } catch (const std::bad_alloc&) {
    problem = "the host has run out of memory";
  } catch (const std::exception& error) {
    problem = kerndock::printable(error.what());
  }
  kerndock::end_if_signalled();
  if (!problem.empty()) std::cerr << "kerndock: " << problem << '\n';
  return status;
}
