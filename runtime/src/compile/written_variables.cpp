#include "compile/written_variables.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "compile/tokens.hpp"
#include "image/image.hpp"
#include "image/survey.hpp"
#include "ptx/parse.hpp"

namespace kerndock::compile {
namespace {

/// What the statements of a source say of the names in them, outside any brackets.
class Constness {
 public:
  explicit Constness(std::string_view source) {
    for (const Token& token : tokenize(source)) take(token);
  }

  [[nodiscard]] bool is_constant(const std::string& name) const {
    return constant_.contains(name) && !variable_.contains(name);
  }

  /// Those that are declared `__device__`, and not `const`.
  [[nodiscard]] const std::set<std::string>& variables() const { return variable_; }

 private:
  void take(const Token& token) {
    if (token.is_one_of(";{}") || token.kind == Token::Kind::directive) {
      statement_.end_declarator();
      if (!statement_.is_function) variable_.merge(statement_.variables);
      statement_ = {};
      return;
    }
    Statement& now = statement_;
    const bool follows_alignment =
        std::exchange(now.is_at_alignment, token == "__align__" || token == "alignas");
    now.is_function |= token == "operator" ||
                       (token == "(" && now.depth == 0 && !now.is_in_value && !follows_alignment);
    now.depth += static_cast<int>(token.is_one_of("([")) - static_cast<int>(token.is_one_of(")]"));
    if (now.depth != 0) return;
    if (token.is_one_of("=,")) now.end_declarator();
    if (token.is_one_of("=,")) now.is_in_value = token == "=";
    if (now.is_in_value) return;
    now.is_constexpr = now.is_constexpr || token == "constexpr";
    now.is_const = token == "const" || (now.is_const && token != "*");
    now.is_on_device = now.is_on_device || token == "__device__" || token == "__managed__";
    if (token.kind != Token::Kind::word) return;
    if (now.is_const || now.is_constexpr) {
      constant_.emplace(token.text);
      now.last_name = {};
    } else if (now.is_on_device) {
      now.last_name = token.text;
    }
  }

  struct Statement {
    int depth = 0;
    bool is_in_value = false;
    bool is_const = false;
    bool is_constexpr = false;
    bool is_on_device = false;
    bool is_function = false;
    bool is_at_alignment = false;
    std::string_view last_name;
    std::set<std::string> variables;

    void end_declarator() {
      if (!last_name.empty()) variables.emplace(std::exchange(last_name, {}));
    }
  } statement_;
  std::set<std::string> constant_;
  std::set<std::string> variable_;
};

/// `size` for `ns::Tile<16>::size`, or for `size<float>`.
std::string own_name(const std::string& symbol) {
  std::string name = image::demangle(symbol);
  name.erase(0, name.rfind("::") != std::string::npos ? name.rfind("::") + 2 : 0);
  name.erase(std::ranges::find_if_not(name, is_name_character), name.end());
  return name;
}

}  // namespace

std::optional<std::string> find_device_variable(std::string_view source) {
  const Constness constness(source);
  if (constness.variables().empty()) return std::nullopt;
  return *constness.variables().begin();
}

std::optional<std::string> find_written_variable(std::string_view ptx, std::string_view source) {
  const ptx::Module module = ptx::parse_declarations(ptx);
  const Constness constness(source);
  for (const ptx::Variable* variable : module.variables()) {
    if (variable->space != ptx::Space::global ||
        image::is_never_written(variable->name, variable->size())) {
      continue;
    }
    const std::string name = own_name(variable->name);
    // The toolkit's headers have constants too.
    const bool is_users = mentions(source, name) || !variable->name.starts_with("_Z");
    if (is_users && !constness.is_constant(name)) return name;
  }
  return std::nullopt;
}

}  // namespace kerndock::compile
