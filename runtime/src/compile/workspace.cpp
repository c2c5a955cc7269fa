#include "compile/workspace.hpp"

#include <utility>

#include "base/fail.hpp"
#include "base/installation.hpp"
#include "compile/includes.hpp"
#include "compile/toolchain.hpp"

namespace kerndock::compile {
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

std::string first_objection(std::string_view failure) {
  if (failure.starts_with("it ")) return text("{:.300}", split(failure, '\n').front());
  for (const std::string_view line : split(failure, '\n')) {
    const auto has = [&](std::string_view word) { return line.find(word) != std::string::npos; };
    if ((has("error") || has("fatal")) && !has("collect2")) {
      // A plugin keeps these words, and will be used far from this SDK.
      const std::string sdk = (sdk_include_folder() / "").native();
      return text("it didn't compile: {:.300}", replace_all(trim(line), sdk, ""));
    }
    if (const std::size_t at = line.find("undefined reference"); at != std::string_view::npos) {
      return text("it didn't link: {:.300}", line.substr(at));
    }
  }
  return text("{:.300}", failure);
}

}  // namespace

std::string summarize_failure(std::string_view failure, const fs::path& folder) {
  return replace_all(first_objection(failure), folder.native() + "/", "");
}

Workspace::Workspace(const Unit& unit, fs::path folder) : unit_(unit), folder_(std::move(folder)) {}

void fail_to_compile(std::string_view compiler, const Unit& unit, std::string_view log,
                     std::span<const fs::path> folders) {
  std::vector<std::string> lines;
  bool lacks_header = false;
  for (const std::string_view line : split(trim(log), '\n')) {
    const auto has = [&](std::string_view part) {
      return line.find(part) != std::string_view::npos;
    };
    if (has("from glue.c") || has(" tree-ubsan ")) continue;  // These are about our own doings.
    lines.push_back(replace_all(line, "glue.cu", unit.source));
    lacks_header = lacks_header || has("open source file") ||
                   (has("fatal error") && (has("No such file") || has("not found")));
  }
  for (const schema::Macro& macro : unit.macros) {
    if (!mentions(log, macro.name)) continue;
    lines.push_back(
        text("The manifest's constant {} is a macro here, for {}.", macro.name, macro.value));
  }
  if (lacks_header) {
    lines.emplace_back("The header was sought beside the file that includes it, and in:");
    for (const fs::path& folder : folders) lines.push_back("  " + folder.native());
    if (compiler != "NVRTC") lines.push_back(text("  {}'s own folders", compiler));
  }
  fail(Code::build_failed, "{} failed on {}:\n{}", compiler, unit.source, join(lines, "\n"));
}

void Workspace::write(const std::string& name, std::string_view bytes) const {
  make_folder((path() / name).parent_path());
  write_file(path() / name, bytes);
}

std::string Workspace::read(const std::string& name) const { return read_file(path() / name); }

std::string Workspace::run(const Command& command) const {
  const CommandResult outcome = run_command(command, path(), compiler_variables());
  if (!outcome.succeeded) {
    fail_to_compile(fs::path(command[0]).filename().native(), unit_, outcome.output,
                    search_folders(unit_.manifest->build, folder_));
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
    if (!file.native().starts_with(here.native() + "/")) reads_.headers->insert(file);
  }
}

void Workspace::note_setup(std::string_view listing) {
  // A compiler indents each folder that it searches and each command that it runs.
  for (const std::string_view line : split(listing, '\n')) {
    if (!line.starts_with(" /") && !line.starts_with(" \"/")) continue;
    const std::string_view program = line[1] == '"' ? line.substr(2, line.find('"', 2) - 2)
                                                    : line.substr(1, line.find(" -") - 1);
    if (is_folder(trim(line))) reads_.folders.emplace_back(trim(line));
    if (is_file(program)) reads_.others.emplace(program);
  }
  // It leaves out those that aren't there yet.
  for (const fs::path& folder : include_folders_in_environment()) {
    if (!is_folder(folder)) reads_.folders.push_back(folder);
  }
}

}  // namespace kerndock::compile
