#include "tools/new_template.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>
#include <vector>

#include "base/installation.hpp"
#include "base/text.hpp"

namespace kerndock::tools {
namespace {

/// Those of its package. The first two keep it from being a keyword or another module's name.
std::vector<std::string> package_words(std::string_view plugin) {
  const std::string lower = replace_all(to_lower(plugin), "-", "_");
  std::vector<std::string> words{"kerndock", "plugin"};
  for (const std::string_view word : split(lower, '_')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

/// CMake keeps some targets' names for itself, and its keywords are in capitals.
std::string cmake_target_for(const std::string& plugin) {
  constexpr std::array<std::string_view, 11> reserved{
      "all",  "clean",   "depend",     "edit_cache",     "help",         "install",
      "test", "package", "preinstall", "package_source", "rebuild_cache"};
  const bool may_be_keyword =
      std::ranges::none_of(plugin, [](unsigned char c) { return std::islower(c) != 0; });
  return may_be_keyword || std::ranges::count(reserved, plugin) != 0 ? plugin + "_plugin" : plugin;
}

}  // namespace

std::map<fs::path, std::string> fill_template(const std::string& plugin) {
  const std::vector<std::string> words = package_words(plugin);
  std::map<fs::path, std::string> files;
  for (const fs::path& file : list_folder(plugin_template_folder())) {
    // A plugin's name has no @, so nothing is replaced twice.
    std::string bytes = replace_all(read_file(file), "my_plugin", plugin);
    bytes = replace_all(bytes, "@target@", cmake_target_for(plugin));
    bytes = replace_all(bytes, "@package@", join(words, "_"));
    bytes = replace_all(bytes, "@distribution@", join(words, "-"));
    files[file.extension() == ".in" ? file.stem() : file.filename()] = bytes;
  }
  return files;
}

}  // namespace kerndock::tools
