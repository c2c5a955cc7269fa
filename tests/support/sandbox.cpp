#include "support/sandbox.hpp"

#include <doctest/doctest.h>

#include "base/process.hpp"
#include "base/text.hpp"

namespace kerndock::test {

void Sandbox::write(const fs::path& name, std::string_view bytes) const {
  make_folder((*this / name).parent_path());
  write_file(*this / name, bytes);
}

Result Sandbox::run(const std::vector<std::string>& command) const {
  Command line{"sh",
               "-c",
               "env \"$@\" >.out 2>.err; echo $?",
               "sh",
               "KERNDOCK_CACHE=",
               "XDG_CACHE_HOME=" + (*this / ".cache").native()};
  line.insert(line.end(), command.begin(), command.end());
  const CommandResult outcome = run_command(line, folder_.path());
  const std::string_view status = split(trim(outcome.output), '\n').back();
  return {static_cast<int>(parse_integer(status).value_or(-1)), read(".out"), read(".err")};
}

Result Sandbox::kerndock(std::string_view line, const std::vector<std::string>& launcher) const {
  Command command;
  bool has_program = false;
  for (const std::string_view word : split(line, ' ')) {
    if (!has_program && word.find('=') == std::string_view::npos) {
      command.insert(command.end(), launcher.begin(), launcher.end());
      command.emplace_back(KERNDOCK_CLI);
      has_program = true;
    }
    command.emplace_back(word);
  }
  return run(command);
}

std::string Sandbox::succeed(std::string_view line) const {
  const Result result = kerndock(line);
  REQUIRE_MESSAGE(result.status == 0, std::string(line), "\n", result.err);
  return result.out;
}

void Sandbox::write_plugin(const std::string& name, std::string_view tables,
                           std::string_view source) const {
  write(name + "/plugin.toml", text("[plugin]\nname = \"{}\"\n{}", name, tables));
  write(name + "/k.cu", source);
}

}  // namespace kerndock::test
