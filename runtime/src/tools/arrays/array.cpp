#include "tools/arrays/array.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "base/fail.hpp"
#include "schema/layout.hpp"
#include "schema/type.hpp"

namespace kerndock::tools {
namespace {

/// Reads a `T` off the front of `word`.
template <class T, class... Base>
std::optional<T> take(std::string_view& word, Base... base) {
  const std::size_t plus = word.starts_with('+') && !word.starts_with("+-") ? 1 : 0;
  T value{};
  const auto [end, error] = std::from_chars(word.begin() + plus, word.end(), value, base...);
  if (error != std::errc{}) return std::nullopt;
  word = {end, word.end()};
  return value;
}

template <class T, class... Base>
std::optional<T> whole(std::string_view word, Base... base) {
  const std::optional<T> value = take<T>(word, base...);
  return word.empty() ? value : std::nullopt;
}

std::optional<schema::Number> parse_whole(std::string_view digits, int base) {
  if (const auto integer = whole<std::int64_t>(digits, base)) return *integer;
  if (const auto big = whole<std::uint64_t>(digits, base)) return *big;
  return std::nullopt;
}

std::optional<schema::Number> parse_complex(std::string_view word) {
  if (word.starts_with('(') && word.ends_with(')')) word = word.substr(1, word.size() - 2);
  if (!word.ends_with('j') && !word.ends_with('i')) return std::nullopt;
  word.remove_suffix(1);
  const std::optional<double> first = take<double>(word);
  if (first && word.empty()) return std::complex(0.0, *first);
  const bool has_sign = word.starts_with('+') || word.starts_with('-');
  const std::optional<double> second = has_sign ? whole<double>(word) : std::nullopt;
  if (first && second) return std::complex(*first, *second);
  return std::nullopt;
}

/// The real number at the front of `word`, if it is a whole one. A double would round it.
std::optional<schema::Number> parse_exactly(std::string_view word) {
  if (word.starts_with('(')) word.remove_prefix(1);
  std::string_view rest = word;
  take<double>(rest);
  word.remove_suffix(rest.size());

  const std::string_view mantissa = word.substr(0, word.find_first_of("eE"));
  if (mantissa.find_first_not_of("+-.0") == std::string_view::npos) return std::int64_t{0};
  const auto exponent = mantissa == word ? 0 : whole<int>(word.substr(mantissa.size() + 1));
  if (!exponent) return std::nullopt;
  const std::size_t point = mantissa.find('.');
  std::int64_t shift = *exponent;
  if (point != std::string_view::npos) shift -= std::ssize(mantissa.substr(point + 1));

  std::string digits = replace_all(mantissa, ".", "");
  for (; shift < 0 && digits.ends_with('0'); ++shift) digits.pop_back();
  if (shift < 0 || shift > std::numeric_limits<std::uint64_t>::digits10) return std::nullopt;
  return parse_whole(digits.append(shift, '0'), 10);
}

}  // namespace

std::optional<schema::Number> parse_number(std::string_view word) {
  if (word == "-0") return -0.0;
  const bool hex = word.starts_with("0x");
  if (const auto integer = parse_whole(word.substr(hex ? 2 : 0), hex ? 16 : 10)) return integer;
  if (const auto real = whole<double>(word)) return *real;
  if (const std::string lower = to_lower(word); lower == "true" || lower == "false") {
    return std::int64_t{lower == "true" ? 1 : 0};
  }
  return parse_complex(word);
}

void Array::append(std::string_view word) {
  std::optional<schema::Number> number = parse_number(word);
  if (!number) fail(Code::bad_argument, "'{:.40}' is not a number", word);
  const auto* complex = std::get_if<std::complex<double>>(&*number);
  const bool is_real =
      complex != nullptr ? complex->imag() == 0 : std::holds_alternative<double>(*number);
  if (is_real && schema::is_integer(type)) number = parse_exactly(word);
  const std::size_t end = bytes.size();
  bytes.resize(end + type.size);
  if (!number || !schema::store_number(*number, type.element, &bytes[end])) {
    fail(Code::bad_argument, "{:.40} doesn't fit in {}", word, to_string(type));
  }
}

Array Array::zeros(Type type, const Shape& shape) {
  const Layout layout(shape);
  const std::int64_t bytes = schema::size_in_bytes(layout.count(), type);
  try {
    return {type, layout, std::string(bytes, '\0')};
  } catch (const std::exception&) {
    fail(Code::out_of_memory, "the host has no room for {} bytes", bytes);
  }
}

Array convert(Array array, Type type) {
  if (array.type == type) return array;
  Array converted = Array::zeros(type, array.layout.shape());
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (!schema::store_number(array.at(i), type.element, &converted.bytes[i * type.size])) {
      fail(Code::bad_argument, "element {} is {}, which doesn't fit in {}", i,
           schema::spell_number(array.at(i), array.type.element), to_string(type));
    }
  }
  return converted;
}

Array interleave(std::span<const Array> arrays) {
  const Array& first = arrays.front();
  std::vector<std::int64_t> extents(first.layout.shape().begin(), first.layout.shape().end());
  extents.push_back(std::ssize(arrays));
  Array all{first.type, Layout(Shape(extents)), {}};
  all.bytes.reserve(first.bytes.size() * arrays.size());
  for (std::size_t at = 0; at < first.bytes.size(); at += first.type.size) {
    for (const Array& array : arrays) all.bytes.append(array.bytes, at, first.type.size);
  }
  return all;
}

Array parse_values(std::string_view list, Type type) {
  Array array{type, {}, {}};
  if (trim(list).empty()) return array;
  const std::vector<std::string_view> rows = split(list, ';');
  const std::size_t width = split(rows.front(), ',').size();
  for (const std::string_view& row : rows) {
    const std::vector<std::string_view> words = split(row, ',');
    if (words.size() != width) {
      fail(Code::bad_argument, "row {} has {}, but the first has {}", &row - rows.data() + 1,
           counted(std::ssize(words), "value"), width);
    }
    for (const std::string_view word : words) array.append(trim(word));
  }
  array.layout = Layout(rows.size() == 1 ? Shape{width} : Shape{rows.size(), width});
  return array;
}

Shape parse_shape(std::string_view list) {
  const std::string with_commas = replace_all(list, "x", ",");
  std::vector<std::int64_t> extents;
  for (const std::string_view word : split(with_commas, ',')) {
    const std::optional<std::int64_t> extent = parse_integer(trim(word));
    if (!extent) fail(Code::bad_argument, "'{}' is not a size such as 256 or 16,16", list);
    extents.push_back(*extent);
  }
  return Shape(extents);
}

}  // namespace kerndock::tools
