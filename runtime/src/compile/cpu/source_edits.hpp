#pragma once

// Gathering edits to a source's tokens, and applying them without moving any line.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "compile/tokens.hpp"

namespace kerndock::compile {

/// Changes to a source's tokens, gathered in any order. No text that they add may hold a line
/// break, so that every line stays where it was.
class SourceEdits {
 public:
  /// Text that is added later goes further from the token.
  void prepend(const Token& token, std::string_view text) { at(token).before.insert(0, text); }
  void append(const Token& token, std::string_view text) { at(token).after += text; }
  void replace(const Token& token, std::string text) { at(token).replacement = std::move(text); }
  void blank(const Token& token);
  void blank(std::span<const Token> tokens);

  /// `source` is what the tokens refer to.
  [[nodiscard]] std::string apply(std::string_view source) const;

 private:
  struct Edit {
    std::string_view original;
    std::string before{};
    std::optional<std::string> replacement{};
    std::string after{};
  };

  Edit& at(const Token& token) {
    return edits_.try_emplace(token.text.begin(), Edit{token.text}).first->second;
  }

  std::map<const char*, Edit> edits_;
};

}  // namespace kerndock::compile
