// The `kerndock` command: this folder reads the command line, a tool does the work, and the result
// is printed as text or as JSON.

#include "commands.hpp"

int main(int count, char** words) {
  using namespace kerndock::cli;
  return run_program(count, words, [](CommandLine& line) {
    add_calling_commands(line);
    add_authoring_commands(line);
    add_operating_commands(line);
  });
}
