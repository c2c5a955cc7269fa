#pragma once

// The options that say how a .cu file with no manifest is compiled.

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "../compile_commands.hpp"
#include "manifest/manifest.hpp"

namespace kerndock::cli {

class SourceFlags {
 public:
  void add_options(CLI::App& command) {
    const std::string group = "Options for a .cu file";
    const auto add = [&](const std::string& name, const char* value, const char* purpose) {
      const auto note = [this, name](const std::string& word) {
        if (name != "--flag") typed_.push_back(name);
        typed_.push_back(word);
      };
      // Each is noted as it comes, since their order matters.
      command.add_option_function<std::string>(name, note, purpose)
          ->trigger_on_parse()
          ->type_name(value)
          ->group(group);
    };
    add("-I", "DIR", "A folder of headers; repeatable");
    add("-D", "NAME[=VALUE]", "A macro; repeatable");
    add("--flag", "FLAG", "Any other of nvcc's flags; repeatable");
    command.add_option("-p,--compile-commands", database_)
        ->description("Take its flags from this compile_commands.json, or the one in this folder")
        ->type_name("PATH")
        ->group(group);
  }

  /// Also takes whatever follows `--`. Call it after the command's other positionals are added.
  void add_trailing_flags(CLI::App& command) {
    const auto note = [this](const std::vector<std::string>& words) {
      if (!words.front().starts_with('-')) throw CLI::ExtrasError({words.front()});
      typed_.insert(typed_.end(), words.begin(), words.end());
    };
    command.add_option_function<std::vector<std::string>>("flags", note, "After --, nvcc's flags");
  }

  /// The database's flags for `file`, and then those that were typed. `usage` is how the command
  /// names a .cu file, in case this isn't one.
  [[nodiscard]] std::vector<std::string> for_file(const fs::path& file,
                                                  const std::string& usage) const {
    if (typed_.empty() && database_.empty()) return {};
    if (manifest::source_kind(file.native()) != manifest::SourceKind::cuda) {
      throw CLI::ValidationError("-I, -D, --flag and --compile-commands are only for " + usage +
                                 "; a plugin's flags go under [build] in its manifest");
    }
    std::vector<std::string> flags;
    if (!database_.empty()) flags = flags_from_database(database_, file);
    flags.insert(flags.end(), typed_.begin(), typed_.end());
    return flags;
  }

 private:
  std::vector<std::string> typed_;
  fs::path database_;
};

}  // namespace kerndock::cli
