#include "compile/gpu/assembler_flags.hpp"

#include "base/shell_words.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "manifest/command_options.hpp"

namespace kerndock::compile {

std::vector<std::string> assembler_flags(std::span<const std::string> flags) {
  std::vector<std::string> found;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const manifest::OptionMatch match = manifest::match_option(flags[i]);
    if (match.option == nullptr) continue;
    std::string_view value = match.value.value_or("");
    if (match.option->has_value && !match.value && i + 1 < flags.size()) value = flags[++i];
    const std::string_view name = match.option->name;
    if (name == "-G") found.emplace_back("-g");
    if (name == "-lineinfo" || name == "-optf") found.emplace_back(name);
    if (name == "--maxrregcount" || name == "--fmad") {
      found.push_back(text("{}={}", name.substr(1), value));
    }
    if (name == "--Ofast-compile" && value != "0") found.push_back(text("{}={}", name, value));
    if (name != "-Xptxas") continue;
    for (std::string& word : manifest::host_words(value)) found.push_back(std::move(word));
  }
  return found;
}

std::vector<std::string> assembler_flags_in_environment() {
  const auto words_of = [](std::initializer_list<const char*> variables) {
    std::string line;
    for (const char* variable : variables) line += environment(variable).value_or("") + " ";
    return shell_words(line);
  };
  std::vector<std::string> found =
      assembler_flags(words_of({"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}));
  for (std::string& word : words_of({"PTXAS_FLAGS", "OCG_FLAGS"})) found.push_back(std::move(word));
  return found;
}

}  // namespace kerndock::compile
