#include "schema/step_parser.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "schema/cursor.hpp"

namespace kerndock::schema {
namespace {

std::string_view take_callee(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  const auto* end = std::find_if(rest.begin(), rest.end(), [](char c) {
    return !is_name_character(c) && c != '.' && c != '-';
  });
  if (end == rest.begin()) cursor.refuse("a kernel's name");
  return cursor.take(end - rest.begin());
}

/// Takes `name=`, if that comes next.
std::string_view take_keyword(Cursor& cursor) {
  Cursor ahead = cursor;
  const std::string_view name = ahead.word();
  if (!is_identifier(name) || ahead.rest().starts_with("==") || !ahead.accept("=")) return {};
  cursor = ahead;
  return name;
}

/// Takes all before the comma or the parenthesis that ends an argument.
std::string_view take_value(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  std::size_t end = 0;
  for (int depth = 0; end < rest.size(); ++end) {
    if (depth == 0 && (rest[end] == ',' || rest[end] == ')')) break;
    if (rest[end] == '(' || rest[end] == '[') ++depth;
    if (rest[end] == ')' || rest[end] == ']') --depth;
  }
  if (end == 0) cursor.refuse("an argument");
  return trim(cursor.take(end));
}

std::optional<double> parse_real(std::string_view source) {
  if (source.starts_with('+')) source.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(source.begin(), source.end(), value);
  if (source.empty() || end != source.end()) return std::nullopt;
  if (error != std::errc{}) fail(Code::bad_manifest, "{} doesn't fit in f64", source);
  return value;
}

/// Reads `[1, 0.5, 0]`.
Step::Lanes parse_lanes(std::string_view source) {
  const std::vector<std::string_view> parts = split(source.substr(1, source.size() - 2), ',');
  Step::Lanes lanes;
  for (const std::string_view part : parts) {
    if (const std::optional<double> lane = parse_real(trim(part))) lanes.push_back(*lane);
  }
  if (source.ends_with(']') && lanes.size() == parts.size() && lanes.size() >= 2 &&
      lanes.size() <= 4) {
    return lanes;
  }
  fail(Code::bad_manifest, "a vector is two to four numbers, such as [1, 0.5, 0], not {:.80}",
       source);
}

std::optional<Type> find_type(std::string_view source, const Scope& scope) try {
  return parse_type(source, scope.types());
} catch (const Error&) {
  return std::nullopt;
}

/// An expression would only say that it doesn't know the name.
void check_is_arithmetic(std::string_view source, const Signature& caller) {
  std::string_view before;
  for (Cursor cursor(source); !cursor.at_end();) {
    const std::string_view word = cursor.word();
    if (word.empty()) {
      cursor.take(1);
      continue;
    }
    const Parameter* named = caller.find(word);
    const bool is_asked_after = before == "present" || before == "sizeof";
    if ((named != nullptr && named->slot == slot::none && !is_asked_after) ||
        (is_digit(word.front()) && word.find('.') != std::string_view::npos)) {
      fail(Code::bad_manifest,
           "'{:.80}' can't be worked out: only integers can, and {} is none. An argument is a "
           "whole parameter, a number such as -0.5, or an integer expression",
           source, word);
    }
    before = word;
  }
}

Step::Operand read_operand(Cursor& cursor, const Signature& caller) {
  const std::string name(take_keyword(cursor));
  const std::string_view source = take_value(cursor);
  if (const Parameter* parameter = caller.find(source)) {
    if (parameter->passing == Passing::null) return {name, nullptr};
    return {name, Step::Passed{parameter->index}};
  }
  if (!caller.scope.find(source) && source != "true" && source != "false") {
    if (source == "null") return {name, nullptr};
    if (source.starts_with('[')) return {name, parse_lanes(source)};
    const bool is_whole = source.find_first_not_of("+-0123456789") == std::string_view::npos;
    if (const auto real = is_whole ? std::nullopt : parse_real(source)) {
      return {name, Step::Lanes{*real}};
    }
    const std::optional<Type> type = name.empty() ? std::nullopt : find_type(source, caller.scope);
    if (type) return {name, *type};
    if (is_identifier(source)) return {name, Step::Choice{std::string(source)}};
    check_is_arithmetic(source, caller);
  }
  const Expression expression(source, caller.scope);
  try {
    if (expression.inputs().empty()) std::ignore = expression.evaluate(nullptr);
  } catch (const Expression::Undefined& undefined) {
    fail(Code::bad_manifest, "{} {}", source, undefined.reason);
  }
  return {name, expression};
}

}  // namespace

Step parse_step(std::string_view spelling, const Signature& caller) {
  Cursor cursor(spelling);
  Step step;
  step.spelling = cursor.rest();
  step.callee = take_callee(cursor);
  cursor.expect("(");
  if (!cursor.accept(")")) {
    do {
      if (step.operands.size() == max_parameters) {
        fail(Code::bad_manifest, "a step has at most {} arguments", max_parameters);
      }
      step.operands.push_back(read_operand(cursor, caller));
    } while (cursor.accept(","));
    cursor.expect(")");
  }
  if (!cursor.at_end()) cursor.refuse("nothing more");
  return step;
}

}  // namespace kerndock::schema
