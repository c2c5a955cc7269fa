#include "base/toml.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/fail.hpp"

// toml++ 3.3 asserts on some malformed input, such as `[&`, and under NDEBUG assumes it away. With
// neither, it goes on to report the error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace kerndock {
namespace {

std::string_view describe(TomlValue::Kind kind) {
  constexpr std::array<std::string_view, 7> names{
      "a table", "a list", "a string", "an integer", "a fraction", "true or false", "a date"};
  return names.at(static_cast<std::size_t>(kind));
}

/// The end of the string or comment that starts at `at`.
std::size_t skip_text(std::string_view source, std::size_t at) {
  const char first = source[at];
  if (first == '#') return std::min(source.find('\n', at), source.size());
  const std::string triple(3, first);
  const std::string_view quote = source.substr(at, source.substr(at, 3) == triple ? 3 : 1);
  for (at += quote.size(); at < source.size(); ++at) {
    if (source[at] == '\\' && first == '"') {
      ++at;
    } else if (source.substr(at, quote.size()) == quote) {
      // A long string may end in quotes of its own.
      const std::size_t end = quote.size() == 1 ? at + 1 : source.find_first_not_of(first, at);
      return std::min(end, source.size());
    }
  }
  return source.size();
}

/// The line on which a dotted key or brackets first nest too deeply, or 0. toml++ recurses for each
/// level, so this has to be known before it reads the text.
int line_too_deep(std::string_view source) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < source.size(); ++at) {
    switch (source[at]) {
      case '#':
      case '"':
      case '\'': at = skip_text(source, at) - 1; break;
      case '[':
      case '{': ++brackets; break;
      case ']':
      case '}': --brackets; break;
      case '.': ++dots; break;
      case ',':
      case '\n': dots = 0; break;
      default: break;
    }
    if (brackets > max_nesting || dots >= max_nesting) {
      return 1 + static_cast<int>(std::count(source.begin(), source.begin() + at, '\n'));
    }
  }
  return 0;
}

}  // namespace

/// Copies toml++'s tree into ours, which keeps that library's headers to this file.
class TomlReader {
 public:
  static TomlValue read(const toml::node& node, const std::shared_ptr<const std::string>& key,
                        const TomlValue& parent) {
    TomlValue value;
    value.origin_ = parent.origin_;
    value.key_ = key;
    value.line_ = std::max(1, static_cast<int>(node.source().begin.line));
    value.column_ = static_cast<int>(node.source().begin.column);
    if (const toml::table* table = node.as_table()) {
      read_members(*table, value);
    } else if (const toml::array* array = node.as_array()) {
      value.kind_ = TomlValue::Kind::array;
      value.children_.reserve(array->size());
      for (const toml::node& item : *array) value.children_.push_back(read(item, key, value));
    } else if (const auto* string = node.as_string()) {
      value.kind_ = TomlValue::Kind::string;
      value.string_ = string->get();
    } else if (const auto* integer = node.as_integer()) {
      value.kind_ = TomlValue::Kind::integer;
      value.integer_ = integer->get();
    } else if (const auto* boolean = node.as_boolean()) {
      value.kind_ = TomlValue::Kind::boolean;
      value.integer_ = boolean->get() ? 1 : 0;
    } else {
      value.kind_ = node.is_floating_point() ? TomlValue::Kind::real : TomlValue::Kind::date;
      value.real_ = node.value_or(0.0);
    }
    return value;
  }

 private:
  static void read_members(const toml::table& table, TomlValue& value) {
    value.children_.reserve(table.size());
    for (const auto& [key, member] : table) {
      value.children_.push_back(read(member, std::make_shared<std::string>(key.str()), value));
    }
    std::sort(value.children_.begin(), value.children_.end(), [](const auto& a, const auto& b) {
      return std::tie(a.line_, a.column_) < std::tie(b.line_, b.column_);
    });
  }
};

TomlValue TomlValue::parse(std::string_view source, const std::string& origin, Code code,
                           std::size_t limit) {
  if (source.size() > limit) {
    fail(code, "{} is larger than the limit of {} bytes", origin, limit);
  }
  if (const int line = line_too_deep(source)) {
    fail(code, "{}:{}: nested more than {} levels deep", origin, line, max_nesting);
  }
  TomlValue root;
  root.origin_ = std::make_shared<Origin>(Origin{origin, code});
  try {
    return TomlReader::read(toml::parse(source), std::make_shared<std::string>("the file"), root);
  } catch (const toml::parse_error& error) {
    fail(code, "{}:{}: {}", origin, error.source().begin.line, error.description());
  }
}

void TomlValue::refuse(std::string_view complaint) const {
  fail(origin_->code, "{}:{}: {}", origin_->name, line_, complaint);
}

void TomlValue::expect(Kind kind) const {
  if (kind_ != kind) refuse(text("{} must be {}, not {}", *key_, describe(kind), describe(kind_)));
}

const std::string& TomlValue::string() const {
  expect(Kind::string);
  if (string_.find('\0') != std::string::npos) refuse(text("{} holds a NUL character", *key_));
  return string_;
}

std::int64_t TomlValue::integer() const {
  expect(Kind::integer);
  return integer_;
}

double TomlValue::number() const {
  if (kind_ == Kind::integer) return static_cast<double>(integer_);
  expect(Kind::real);
  return real_;
}

bool TomlValue::boolean() const {
  expect(Kind::boolean);
  return integer_ != 0;
}

std::span<const TomlValue> TomlValue::members() const {
  expect(Kind::table);
  return children_;
}

std::span<const TomlValue> TomlValue::items() const {
  expect(Kind::array);
  return children_;
}

std::span<const TomlValue> TomlValue::one_or_more() const {
  return kind_ == Kind::array ? items() : std::span(this, 1);
}

std::vector<std::string> TomlValue::strings() const {
  std::vector<std::string> strings;
  for (const TomlValue& item : one_or_more()) strings.push_back(item.string());
  return strings;
}

const TomlValue* TomlValue::find(std::string_view key) const {
  for (const TomlValue& member : members()) {
    if (member.key() == key) return &member;
  }
  return nullptr;
}

const TomlValue& TomlValue::at(std::string_view key) const {
  const TomlValue* member = find(key);
  if (member == nullptr) refuse(text("{} has no key '{}'", *key_, key));
  return *member;
}

void TomlValue::allow_only(std::initializer_list<std::string_view> keys) const {
  for (const TomlValue& member : members()) {
    if (std::find(keys.begin(), keys.end(), member.key()) != keys.end()) continue;
    const std::vector<std::string> known(keys.begin(), keys.end());
    member.refuse(text("unknown key '{:.80}'{}", member.key(), did_you_mean(member.key(), known)));
  }
}

}  // namespace kerndock
