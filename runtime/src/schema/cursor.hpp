#pragma once

// The scanner that the parsers of the schema's syntax share.

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "base/fail.hpp"

namespace kerndock::schema {

/// Reads a line of the schema's syntax from left to right, skipping spaces.
class Cursor {
 public:
  explicit Cursor(std::string_view source) : rest_(trim(source)) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  /// Takes `count` characters.
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  /// Takes `symbol`, if it comes next.
  bool accept(std::string_view symbol) {
    if (!rest_.starts_with(symbol)) return false;
    take(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) refuse(text("'{}'", symbol));
  }

  /// The letters, digits, underscores and dots that come next.
  [[nodiscard]] std::string_view peek_word() const {
    const auto* end = std::find_if(rest_.begin(), rest_.end(),
                                   [](char c) { return !is_name_character(c) && c != '.'; });
    return {rest_.begin(), end};
  }

  std::string_view word() { return take(peek_word().size()); }

  bool accept_word(std::string_view word) { return peek_word() == word && accept(word); }

  /// A type's spelling, which may be `bytes<N>`.
  std::string_view type() {
    if (peek_word().empty()) refuse("a type");
    if (!rest_.starts_with("bytes<")) return word();
    return take(std::min(rest_.find('>'), rest_.size()) + 1);
  }

  /// Throws that `wanted` should have come next.
  [[noreturn]] void refuse(std::string_view wanted) const {
    if (at_end()) fail(Code::bad_manifest, "expected {} at the end", wanted);
    fail(Code::bad_manifest, "expected {} at '{}'", wanted, rest_.substr(0, 20));
  }

 private:
  std::string_view rest_;
};

}  // namespace kerndock::schema
