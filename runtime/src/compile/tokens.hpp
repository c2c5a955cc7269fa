#pragma once

// Splitting C++ source into tokens, for the code that searches or rewrites it.

#include <string_view>
#include <vector>

namespace kerndock::compile {

/// A piece of C++ source, which it refers to.
struct Token {
  enum class Kind {
    word,       ///< An identifier, a keyword or a number.
    literal,    ///< A string or a character.
    directive,  ///< A whole preprocessor line.
    symbol,     ///< `::`, `->`, or any other single character.
  };

  Kind kind;
  std::string_view text;

  /// Whether it is a single character, and among `symbols`.
  [[nodiscard]] bool is_one_of(std::string_view symbols) const {
    return text.size() == 1 && symbols.find(text[0]) != std::string_view::npos;
  }

  friend bool operator==(const Token& token, std::string_view word) { return token.text == word; }
};

/// Splits source into tokens, and drops its comments and spaces.
std::vector<Token> tokenize(std::string_view source);

}  // namespace kerndock::compile
