#pragma once

// Making and taking apart the text of messages.

#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock {

/// The one place where fmt's formatting is compiled, which keeps its big headers out of the rest.
std::string format_erased(fmt::string_view pattern, fmt::format_args values);

template <class... Values>
std::string text(fmt::format_string<const Values&...> pattern, const Values&... values) {
  return format_erased(pattern, fmt::make_format_args(values...));
}

std::string join(std::span<const std::string> parts, std::string_view separator);
/// `a, b or c`, with `conjunction` before the last.
std::string list_of(std::span<const std::string> parts, std::string_view conjunction);
/// `1 element` or `3 elements`.
std::string counted(std::int64_t count, std::string_view noun);

std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trim(std::string_view text);
/// Only ASCII's letters change.
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// In quotes, as JSON and TOML both read it.
std::string json_string(std::string_view value);
/// `pattern` is a shell's.
bool matches(const std::string& pattern, const std::string& name);

/// Whether `c` may stand in a C identifier.
constexpr bool is_name_character(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_identifier(std::string_view text);
/// Whether `text` has `name`, other than as a part of a longer one.
bool mentions(std::string_view text, std::string_view name);

/// The whole of `text` as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);
/// The same, if it is from 0 to the largest `int`.
std::optional<int> parse_count(std::string_view text);

/// `; did you mean x?`, to end a message with. Empty if `word` is a slip for none of the
/// candidates.
std::string did_you_mean(std::string_view word, std::span<const std::string> candidates);

}  // namespace kerndock
