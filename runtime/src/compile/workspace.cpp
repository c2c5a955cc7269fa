#include "compile/workspace.hpp"

#include <utility>

#include "base/fail.hpp"

namespace kerndock {
namespace {

/// The words after the colon of a make rule.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> words(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view two = rule.substr(at, 2);
    if (two == "\\ " || two == "\\#" || two == "$$") {
      words.back() += rule[++at];
    } else if (is_space(two[0]) || two == "\\\n") {
      if (!words.back().empty()) words.emplace_back();
    } else {
      words.back() += two[0];
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

Workspace::Workspace(const Unit& unit, fs::path folder) : unit_(unit), folder_(std::move(folder)) {}

std::vector<fs::path> Workspace::include_folders() const {
  std::vector<fs::path> folders;
  for (const std::string& include : unit_.manifest->build.include) {
    folders.push_back(folder_ / include);
  }
  folders.push_back(folder_);
  return folders;
}

void Workspace::write(const std::string& name, std::string_view bytes) const {
  write_file(path() / name, bytes);
}

std::string Workspace::read(const std::string& name) const { return read_file(path() / name); }

std::string Workspace::run(const Command& command) const {
  const Outcome outcome = run_command(command, path());
  if (!outcome.succeeded) {
    fail(Code::build_failed, "{} failed on {}:\n{}", fs::path(command[0]).filename().native(),
         unit_.source, trim(outcome.output));
  }
  return std::string(trim(outcome.output));
}

void Workspace::note_dependencies(const std::string& name) {
  const fs::path here = fs::canonical(path());
  for (const std::string& word : prerequisites(read(name))) {
    // A `#line` can put a name here that is no file. A link made here is followed out.
    if (!is_file(path() / word)) continue;
    const fs::path file =
        fs::path(word).is_absolute() ? fs::path(word) : fs::canonical(here / word);
    if (file.parent_path() != here) dependencies_.insert(file);
  }
}

}  // namespace kerndock
