#include "base/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>
#include <utility>

namespace kerndock {
namespace {

/// How many characters must be added, dropped, changed or swapped with the next.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> last = row;
  std::vector<std::size_t> before_last = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    before_last = std::exchange(last, row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] =
          std::min({last[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1), last[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], before_last[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// How far `word` is from `meant`, if it is near enough to be a slip: about one edit in three.
std::optional<std::size_t> size_of_slip(std::string_view word, std::string_view meant) {
  constexpr std::size_t longest = 128;
  if (word.size() > longest || meant.size() > longest) return std::nullopt;
  // The right name, with a qualifier too many or too few.
  for (const char* mark : {".", "::"}) {
    if (meant.ends_with(text("{}{}", mark, word)) || word.ends_with(text("{}{}", mark, meant))) {
      return 2;
    }
  }
  // To be in the same plugin or table doesn't make two names alike.
  const std::size_t dot = word.rfind('.');
  if (dot != std::string_view::npos && meant.starts_with(word.substr(0, dot + 1))) {
    word.remove_prefix(dot + 1);
    meant.remove_prefix(dot + 1);
  }
  const std::size_t distance = edit_distance(to_lower(word), to_lower(meant));
  return distance <= (std::max(word.size(), meant.size()) + 1) / 3 ? std::optional(distance)
                                                                   : std::nullopt;
}

}  // namespace

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (&part != parts.data()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string list_of(std::span<const std::string> parts, std::string_view conjunction) {
  if (parts.size() < 2) return join(parts, "");
  return text("{} {} {}", join(parts.first(parts.size() - 1), ", "), conjunction, parts.back());
}

std::string counted(std::int64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

bool mentions(std::string_view text, std::string_view name) {
  for (std::size_t at = 0; (at = text.find(name, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + name.size();
    const bool goes_on = end != text.size() && is_name_character(text[end]);
    if (!goes_on && (at == 0 || !is_name_character(text[at - 1]))) return true;
  }
  return false;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) &&
         std::all_of(text.begin(), text.end(), is_name_character);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<int> parse_count(std::string_view text) {
  const std::int64_t number = parse_integer(text).value_or(-1);
  if (number < 0 || number > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(number);
}

std::string did_you_mean(std::string_view word, std::span<const std::string> candidates) {
  const std::string* best = nullptr;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string& candidate : candidates) {
    if (const std::size_t size = size_of_slip(word, candidate).value_or(least); size < least) {
      least = size;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : text("; did you mean {}?", *best);
}

std::string json_string(std::string_view value) {
  std::string quoted = "\"";
  for (const char c : value) {
    const bool needs_no_escape =
        static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\' && c != 0x7f;
    quoted += needs_no_escape ? std::string(1, c) : text("\\u{:04x}", static_cast<int>(c));
  }
  return quoted + '"';
}

bool matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace kerndock
