// What the command tells someone at a terminal.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/text.hpp"
#include "support/checks.hpp"
#include "support/sandbox.hpp"

namespace kerndock::test {
namespace {

/// Returns how many commands there are, from this one down.
int check_help(const Sandbox& box, const std::string& command) {
  const std::string help = box.succeed(command + "--help");
  CHECK_MENTIONS(help, "Examples:", "kerndock " + command);
  const std::size_t list = std::min(help.find("Subcommands:\n"), help.find("SUBCOMMANDS:\n"));
  if (list == std::string::npos) return 1;
  int count = 1;
  for (const std::string_view line :
       split(std::string_view(help).substr(list, help.find("\n\n", list) - list), '\n')) {
    if (line.starts_with("  ") && line[2] != ' ') {
      count += check_help(box, text("{}{} ", command, split(trim(line), ' ')[0]));
    }
  }
  return count;
}

TEST_CASE_FIXTURE(Sandbox, "every command has help, with an example") {
  CHECK(check_help(*this, "") >= 15);
}

/// What `line` writes to a standard error that is a terminal.
std::string on_terminal(const Sandbox& box, const std::string& line) {
  const Descriptor terminal(::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
  REQUIRE(::unlockpt(terminal.number()) == 0);
  const std::string path = ::ptsname(terminal.number());
  const Descriptor kept_open(::open(path.c_str(), O_RDWR | O_NOCTTY));
  CHECK(box.kerndock("TERM=xterm " + line, {"sh", "-c", "exec \"$@\" 2>$0", path}).status == 0);
  std::array<char, 4096> shown{};
  std::ignore = ::read(terminal.number(), shown.data(), shown.size() - 1);
  return shown.data();
}

TEST_CASE_FIXTURE(Sandbox,
                  "builds and checks show their progress on a terminal, and nowhere else") {
  succeed("new p");
  CHECK(on_terminal(*this, "build p -o built --cpu-only") ==
        "\033[K[1/1] compiling scale.cu for the CPU\r\033[K");
  CHECK_MENTIONS(on_terminal(*this, "check built/p.so"), "[1/1] checking p.scale");
  CHECK_MENTIONS(on_terminal(*this, "cache warm p"), "[1/1] compiling scale.cu of p");
  CHECK(kerndock("check built/p.so").err.empty());
}

}  // namespace
}  // namespace kerndock::test
