#include "compile/cpu_shared.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "base/text.hpp"

namespace kerndock {
namespace {

struct Declaration {
  struct Variable {
    const Token* name;  ///< Null where it is in parentheses.
    const Token* end;   ///< The comma or semicolon after it.
  };

  const Token* shared = nullptr;
  const Token* storage = nullptr;  ///< `extern` or `static`, if it has either.
  /// The end of an `alignas` right after those, which C++ wants to come first. Else `shared`.
  const Token* start_of_type = nullptr;
  std::vector<Variable> variables;

  [[nodiscard]] bool is_dynamic() const { return storage != nullptr && *storage == "extern"; }
};

bool is_storage(const Token& token) { return token == "extern" || token == "static"; }

/// Reads the declaration around the `__shared__` at `shared`.
Declaration read_declaration(std::span<const Token> tokens, std::size_t shared) {
  Declaration declaration{&tokens[shared], nullptr, &tokens[shared], {}};
  for (std::size_t at = shared; at-- > 0 && !tokens[at].is_one_of(";{}");) {
    if (is_storage(tokens[at])) declaration.storage = &tokens[at];
  }
  const Token* name = nullptr;
  for (std::size_t at = shared + 1; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.is_one_of(",;")) {
      declaration.variables.push_back({name, &token});
      if (token == ";") break;
    } else if (token.is_one_of("([{<")) {
      const Token& before = tokens[at - 1];
      at = closing_bracket(tokens, at);
      if (before == "alignas" && name == nullptr) declaration.start_of_type = &tokens[at];
      if (token == "(" && !takes_parentheses(before.text)) name = nullptr;
    } else if (is_storage(token)) {
      declaration.storage = &token;
    } else if (token.kind == Token::Kind::word && !takes_parentheses(token.text)) {
      name = &token;
    }
  }
  return declaration;
}

void make_static(const Declaration& declaration, bool in_function, SourceEdits& edits) {
  if (declaration.storage != nullptr) edits.blank(*declaration.storage);
  edits.append(*declaration.start_of_type, " static thread_local ");
  for (const auto& [name, end] : declaration.variables) {
    if (!in_function || name == nullptr) continue;
    edits.append(*declaration.variables.back().end,
                 text(" ::kerndock_cpu::note_shared({});", name->text));
  }
}

void make_dynamic(const Declaration& declaration, SourceEdits& edits) {
  edits.blank(*declaration.storage);
  for (const auto& [name, end] : declaration.variables) {
    if (name != nullptr) edits.replace(*name, text("(&{})", name->text));
    edits.prepend(*end, " = ::kerndock_cpu::DynamicShared{}");
  }
}

/// A dynamic array that is declared outside any function stays declared, and is never defined. Each
/// function that uses it gets one of its own, in a scope that the body's names may hide.
void declare_inside(const FunctionDefinition& function, std::string_view name, SourceEdits& edits) {
  const auto has_name = [&](std::span<const Token> tokens) {
    return std::find(tokens.begin(), tokens.end(), name) != tokens.end();
  };
  if (!has_name(function.body) || has_name(function.parameters)) return;
  edits.prepend(function.body.front(),
                text("{{ using kerndock_type_of_{0} = ::kerndock_cpu::DynamicArray<decltype({0})>; "
                     "kerndock_type_of_{0}& {0} = ::kerndock_cpu::DynamicShared{{}}; ",
                     name));
  edits.append(function.body.back(), " }");
}

}  // namespace

void adapt_shared_memory(std::span<const Token> tokens,
                         std::span<const FunctionDefinition> functions, SourceEdits& edits) {
  std::set<std::pair<const FunctionDefinition*, std::string_view>> declared_outside;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "__shared__") continue;
    const Declaration declaration = read_declaration(tokens, at);
    const auto next = std::find_if(functions.begin(), functions.end(), [&](const auto& function) {
      return &function.body.back() > &tokens[at];
    });
    const bool in_function = next != functions.end() && &next->body.front() < &tokens[at];

    edits.blank(tokens[at]);
    if (!declaration.is_dynamic()) {
      make_static(declaration, in_function, edits);
    } else if (in_function) {
      make_dynamic(declaration, edits);
    } else {
      for (const FunctionDefinition& function : std::span(next, functions.end())) {
        for (const auto& [name, end] : declaration.variables) {
          if (name != nullptr) declared_outside.emplace(&function, name->text);
        }
      }
    }
  }
  for (const auto& [function, name] : declared_outside) declare_inside(*function, name, edits);
}

}  // namespace kerndock
