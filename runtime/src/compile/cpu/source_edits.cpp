#include "compile/cpu/source_edits.hpp"

#include <algorithm>
#include <utility>

namespace kerndock::compile {

void SourceEdits::blank(const Token& token) {
  std::string spaces(token.text);
  std::replace_if(
      spaces.begin(), spaces.end(), [](char c) { return c != '\n'; }, ' ');
  replace(token, std::move(spaces));
}

void SourceEdits::blank(std::span<const Token> tokens) {
  for (const Token& token : tokens) blank(token);
}

std::string SourceEdits::apply(std::string_view source) const {
  std::string result;
  const char* copied = source.begin();
  for (const auto& [start, edit] : edits_) {
    result.append(copied, start).append(edit.before);
    result.append(edit.replacement ? *edit.replacement : edit.original).append(edit.after);
    copied = edit.original.end();
  }
  return result.append(copied, source.end());
}

}  // namespace kerndock::compile
