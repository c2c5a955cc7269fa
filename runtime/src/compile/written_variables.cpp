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

  /// Those that are declared `__device__`, or `static` in a function, and not `const`.
  [[nodiscard]] const std::set<std::string>& variables() const { return variable_; }

 private:
  void take(const Token& token) {
    if (token.is_one_of(";{}") || token.kind == Token::Kind::directive) return end_statement(token);
    Statement& now = statement_;
    if (!now.is_outermost(token)) return;
    if (token.is_one_of("=,")) {
      now.end_declarator();
      now.is_in_value = token == "=";
    }
    if (!now.is_in_value) take_declaring(token);
  }

  void take_declaring(const Token& token) {
    Statement& now = statement_;
    const bool is_local = braces_in_function_ != 0;
    now.is_constexpr |= token == "constexpr";
    now.is_const = token == "const" || (now.is_const && token != "*");
    now.is_lasting |=
        token == "__device__" || token == "__managed__" || (is_local && token == "static");
    now.is_elsewhere |= token == "__shared__" || token == "__constant__";
    if (token.kind != Token::Kind::word) return;
    const bool is_const = now.is_const || now.is_constexpr;
    // A function's own `const` is no symbol, and must not vouch for one of the same name.
    if (now.is_constexpr || (is_const && (now.is_lasting || !is_local))) {
      constant_.emplace(token.text);
    }
    now.last_name = now.is_lasting && !is_const && !now.is_elsewhere ? token.text : "";
  }

  void end_statement(const Token& token) {
    statement_.end_declarator();
    if (!statement_.is_function) variable_.merge(statement_.variables);
    if (token == "{" && (statement_.is_function || braces_in_function_ != 0)) ++braces_in_function_;
    if (token == "}" && braces_in_function_ != 0) --braces_in_function_;
    statement_ = {};
  }

  struct Statement {
    int depth = 0;
    int angles = 0;
    bool is_in_value = false;
    bool is_const = false;
    bool is_constexpr = false;
    bool is_lasting = false;
    bool is_elsewhere = false;  ///< Than in global memory.
    bool is_function = false;
    bool is_at_alignment = false;
    std::string_view last_name;
    std::set<std::string> variables;

    /// Follows the brackets. Those of a template count too, since `Span<const T>` is not `const`.
    bool is_outermost(const Token& token) {
      const bool follows_alignment =
          std::exchange(is_at_alignment, token == "__align__" || token == "alignas");
      is_function |=
          token == "operator" || (token == "(" && depth == 0 && !is_in_value && !follows_alignment);
      depth += static_cast<int>(token.is_one_of("([")) - static_cast<int>(token.is_one_of(")]"));
      if (depth == 0 && !is_in_value) {
        angles =
            std::max(0, angles + static_cast<int>(token == "<") - static_cast<int>(token == ">"));
      }
      return depth == 0 && angles == 0;
    }

    void end_declarator() {
      if (!last_name.empty()) variables.emplace(std::exchange(last_name, {}));
    }
  } statement_;
  int braces_in_function_ = 0;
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
