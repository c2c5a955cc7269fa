#include "compile/cpu/cpu_shared.hpp"

#include <algorithm>
#include <set>
#include <vector>

#include "base/text.hpp"

namespace kerndock::compile {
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
  bool is_template = false;

  [[nodiscard]] bool is_dynamic() const { return storage != nullptr && *storage == "extern"; }
};

bool is_storage(const Token& token) { return token == "extern" || token == "static"; }

/// Reads the declaration around the `__shared__` at `shared`.
Declaration read_declaration(std::span<const Token> tokens, std::size_t shared) {
  Declaration declaration{&tokens[shared], nullptr, &tokens[shared], {}};
  for (std::size_t at = shared; at-- > 0 && !tokens[at].is_one_of(";{}");) {
    if (is_storage(tokens[at])) declaration.storage = &tokens[at];
    if (tokens[at] == "template") declaration.is_template = true;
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
      if (token == "{" || (token == "(" && !takes_parentheses(before.text))) name = nullptr;
    } else if (is_storage(token)) {
      declaration.storage = &token;
    } else if (token.kind == Token::Kind::word && !takes_parentheses(token.text)) {
      name = &token;
    }
  }
  return declaration;
}

bool uses(const FunctionDefinition& function, std::string_view name) {
  const auto has_name = [&](std::span<const Token> tokens) {
    return std::find(tokens.begin(), tokens.end(), name) != tokens.end();
  };
  return has_name(function.body) && !has_name(function.parameters);
}

/// Returns the statements that tell `kerndock check` where its variables are.
std::string make_static(const Declaration& declaration, SourceEdits& edits) {
  if (declaration.storage != nullptr) edits.blank(*declaration.storage);
  edits.append(*declaration.start_of_type, " static thread_local ");
  std::string notes;
  for (const auto& [name, end] : declaration.variables) {
    if (name != nullptr && !declaration.is_template) {
      notes += text(" ::kerndock_cpu::note_shared({});", name->text);
    }
  }
  return notes;
}

/// For a declaration outside any function: each of the `later` ones that uses it starts with its
/// notes. With C linkage, they can be reached whatever namespace they are in.
void note_in(std::span<const FunctionDefinition> later, const Declaration& declaration,
             const std::string& notes, const Token& first, SourceEdits& edits) {
  const std::string function = text("kerndock_note_{}()", declaration.shared - &first);
  edits.prepend(first, text("extern \"C\" void {}; ", function));
  edits.append(*declaration.variables.back().end,
               text(" extern \"C\" void {} {{{} }}", function, notes));
  for (const FunctionDefinition& user : later) {
    const auto is_used = [&](const Declaration::Variable& variable) {
      return variable.name != nullptr && uses(user, variable.name->text);
    };
    if (std::any_of(declaration.variables.begin(), declaration.variables.end(), is_used)) {
      edits.append(user.body.front(), text(" ::{};", function));
    }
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
  if (!uses(function, name)) return;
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
    if (declaration.variables.empty()) continue;
    if (!declaration.is_dynamic()) {
      const std::string notes = make_static(declaration, edits);
      in_function ? edits.append(*declaration.variables.back().end, notes)
                  : note_in({next, functions.end()}, declaration, notes, tokens.front(), edits);
    } else if (in_function) {
      make_dynamic(declaration, edits);
    } else {
      for (const auto& [name, end] : declaration.variables) {
        for (auto later = next; later != functions.end() && name != nullptr; ++later) {
          declared_outside.emplace(&*later, name->text);
        }
      }
    }
  }
  for (const auto& [function, name] : declared_outside) declare_inside(*function, name, edits);
}

}  // namespace kerndock::compile
