#include "compile/cpu_volatile.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace kerndock {
namespace {

using Names = std::set<std::string_view>;

bool is_assembly(const Token& token) { return token == "asm" || token.text.starts_with("__asm"); }

/// Whether the token at `at` is a type's `volatile`, or a name that was declared with one.
bool is_volatile(std::span<const Token> tokens, std::size_t at, const Names& names) {
  if (tokens[at] == "volatile") return at == 0 || !is_assembly(tokens[at - 1]);
  return names.contains(tokens[at].text);
}

bool mentions_volatile(std::span<const Token> tokens, const Names& names) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_volatile(tokens, at, names)) return true;
  }
  return false;
}

/// Adds the variables, members and types that `tokens` declare as volatile. One name too many only
/// costs time.
void add_declared(std::span<const Token> tokens, Names& names) {
  Names types;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!is_volatile(tokens, at, types)) continue;
    std::size_t end = at + 1;
    for (; end < tokens.size() && !tokens[end].is_one_of("[=,;){"); ++end) {
      if (tokens[end].is_one_of("<(")) end = closing_bracket(tokens, end);
    }
    std::size_t start = at;
    while (start > 0 && !tokens[start - 1].is_one_of(";{}(,")) --start;
    // `auto p = (volatile T*)q` and `using P = volatile T*` have their names on the left.
    const auto statement = tokens.subspan(start - (start > 2 && tokens[start - 2] == "=" ? 3 : 0));
    const auto equals = std::find(statement.begin(), tokens.begin() + at, "=");
    const bool on_the_left = equals != tokens.begin() + at && equals != tokens.begin();
    const Token& name = on_the_left ? equals[-1] : tokens[std::min(end, tokens.size()) - 1];
    if (name.kind != Token::Kind::word) continue;
    names.insert(name.text);
    if (tokens[start] == "typedef" || tokens[start] == "using") types.insert(name.text);
  }
}

class Body {
 public:
  Body(std::span<const Token> tokens, const Names& names, SourceEdits& edits)
      : tokens_(tokens), names_(names), edits_(edits) {}

  void adapt() {
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token == "if" || token == "while" || token == "for" || token == "switch") {
        const std::size_t open = tokens_[at + 1] == "constexpr" ? at + 2 : at + 1;
        at = closing_bracket(tokens_, open);
        give_way(token, tokens_.subspan(open, at + 1 - open));
      } else if (!token.is_one_of("{};:") && token != "else" && token != "do") {
        at = adapt_statement(at);
      }
    }
  }

 private:
  /// `head` is in parentheses.
  void give_way(const Token& keyword, std::span<const Token> head) {
    const auto semicolon = std::find(head.begin(), head.end(), ";");
    if (keyword == "for" && semicolon != head.end()) {
      edits_.append(*semicolon, semicolon[1] == ";" ? " ::kerndock_cpu::spin(), true"
                                                    : " ::kerndock_cpu::spin(),");
    } else if (keyword == "while" && !declares(head.subspan(1))) {
      edits_.append(head.front(), "::kerndock_cpu::spin(), ");
    }
  }

  /// Whether `tokens` start with a type and a name.
  static bool declares(std::span<const Token> tokens) {
    if (tokens.front().kind != Token::Kind::word) return false;
    for (std::size_t at = 1; at < tokens.size() && !tokens[at].is_one_of("[(=.;"); ++at) {
      const bool follows_type =
          tokens[at - 1].kind == Token::Kind::word || tokens[at - 1].is_one_of("*&>");
      const bool is_defined =
          at + 2 < tokens.size() && tokens[at + 1].is_one_of("=[") && tokens[at + 2] != "=";
      if (tokens[at].kind == Token::Kind::word && follows_type && is_defined) return true;
    }
    return false;
  }

  /// Returns where the statement that starts at `start` ends.
  std::size_t adapt_statement(std::size_t start) {
    std::size_t equals = 0;
    bool is_plain = true;
    std::size_t at = start;
    for (; at + 1 < tokens_.size() && !tokens_[at].is_one_of(";{}"); ++at) {
      if (tokens_[at].is_one_of("([")) {
        at = closing_bracket(tokens_, at);
      } else if (tokens_[at] == "=" && equals == 0) {
        equals = at;
      } else if (tokens_[at] == ":" && equals == 0) {
        return at;
      } else if (tokens_[at] == "," || (tokens_[at] == "?" && equals == 0)) {
        is_plain = false;
      }
    }
    if (equals == 0 || !is_plain || tokens_[at] != ";") return at;
    const auto target = tokens_.subspan(start, equals - start);
    const bool assigns = tokens_[equals + 1] != "=" && tokens_[start] != "return" &&
                         tokens_[start] != "using" && !declares(tokens_.subspan(start));
    // A name alone is a pointer being aimed, or a variable that one thread sets.
    if (assigns && target.size() > 2 - static_cast<std::size_t>(target[0] == "*") &&
        mentions_volatile(target, names_)) {
      edits_.append(tokens_[equals], text(" ::kerndock_cpu::in_step({}, ", equals));
      edits_.prepend(tokens_[at], text("), ::kerndock_cpu::keep_step({})", at));
    }
    return at;
  }

  std::span<const Token> tokens_;
  const Names& names_;
  SourceEdits& edits_;
};

}  // namespace

void adapt_volatile_memory(std::span<const Token> tokens,
                           std::span<const FunctionDefinition> functions, SourceEdits& edits) {
  if (!mentions_volatile(tokens, {})) return;
  std::vector<Token> outside;
  const Token* next = tokens.data();
  for (const FunctionDefinition& function : functions) {
    outside.insert(outside.end(), next, &function.head.front());
    next = &function.body.back() + 1;
    if (function.has("constexpr")) continue;

    // What is declared outside any function, up to here, and then in this one.
    std::vector<Token> visible = outside;
    visible.insert(visible.end(), &function.head.front(), next);
    Names names;
    add_declared(visible, names);
    if (mentions_volatile(function.body, names)) Body(function.body, names, edits).adapt();
  }
}

}  // namespace kerndock
