#include "compile/macros.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "compile/member_names.hpp"
#include "compile/tokens.hpp"

namespace kerndock::compile {
namespace {

/// `tokens` start after `template <`.
void add_parameter_names(std::span<const Token> tokens, std::set<std::string>& names) {
  int depth = 0;
  for (std::size_t i = 1; i + 1 < tokens.size() && depth >= 0; ++i) {
    const bool is_declared =
        tokens[i - 1].kind == Token::Kind::word && tokens[i + 1].is_one_of(",=>") && depth == 0;
    if (is_declared) names.emplace(tokens[i].text);
    if (tokens[i].is_one_of(";{")) return;
    depth +=
        static_cast<int>(tokens[i].is_one_of("<(")) - static_cast<int>(tokens[i].is_one_of(">)"));
  }
}

std::set<std::string> template_parameters(const Unit& unit, const fs::path& folder) {
  std::set<std::string> names;
  for (const std::string& source : nearby_texts(folder, unit.source, unit.manifest->build)) {
    const std::vector<Token> tokens = tokenize(source);
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
      if (tokens[i] != "template" || tokens[i + 1] != "<" || tokens[i + 2] == ">") continue;
      add_parameter_names(std::span(tokens).subspan(i + 2), names);
    }
  }
  return names;
}

}  // namespace

MacroLines macro_lines(const Unit& unit, const fs::path& folder) {
  const std::set<std::string> taken = std::ranges::any_of(unit.macros, &schema::Macro::is_in_entry)
                                          ? template_parameters(unit, folder)
                                          : std::set<std::string>();
  MacroLines lines;
  for (const auto& [name, value, is_in_entry] : unit.macros) {
    const bool is_given = !is_in_entry || !taken.contains(name);
    if (is_given) lines.before += text("#undef {0}\n#define {0} {1}\n", name, value);
    lines.after += text(
        "#if defined({0}) ? ({0} + 0) != {1} : {2:d}\n"
        "#error {0} is a constant of the manifest, but the source {3}.\n#endif\n",
        name, value, is_given,
        is_given ? "changes it. Put its own default under ifndef, and drop any undef"
                 : "has both a template parameter and a macro of that name. Rename one");
  }
  return lines;
}

}  // namespace kerndock::compile
