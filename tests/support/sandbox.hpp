#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace kerndock::test {

struct Result {
  int status = 0;
  std::string out;
  std::string err;
};

/// A temporary folder in which a test writes files and runs programs, as a user would.
class Sandbox {
 public:
  [[nodiscard]] fs::path operator/(const fs::path& name) const { return folder_.path() / name; }

  /// Creates its folders too.
  void write(const fs::path& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const fs::path& name) const { return read_file(*this / name); }

  /// Runs a command in the folder. It may start with `NAME=VALUE` words, for its environment.
  [[nodiscard]] Result run(const std::vector<std::string>& command) const;
  /// Runs `kerndock` with the words of `line`, by way of the `launcher` command if there is one.
  [[nodiscard]] Result kerndock(std::string_view line,
                                const std::vector<std::string>& launcher = {}) const;
  /// The same, but the test fails unless it succeeds. Returns its standard output.
  std::string succeed(std::string_view line) const;

  /// Writes `NAME/plugin.toml`, whose `[plugin]` table is followed by `tables`, and `NAME/k.cu`.
  void write_plugin(const std::string& name, std::string_view tables,
                    std::string_view source) const;

 private:
  TemporaryFolder folder_;
};

}  // namespace kerndock::test
