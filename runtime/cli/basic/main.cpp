// The part of the `kerndock` command that is ready first in a build. It builds that tree's plugins
// and serves `./dev run`, and is not installed.

#include "basic_commands.hpp"

int main(int count, char** words) {
  using namespace kerndock::cli;
  return run_program(count, words, [](CommandLine& line) {
    add_run(line);
    add_build(line);
    add_checksum(line);
  });
}
