#include "schema/parameter.hpp"

#include <algorithm>
#include <bit>

#include "base/fail.hpp"
#include "kerndock/layout.hpp"
#include "schema/cursor.hpp"

namespace kerndock::schema {
namespace {

/// What every allocation is aligned to, and so the most that staged and scratch memory can offer.
constexpr std::int64_t max_alignment = 256;

Role take_direction(Cursor& cursor) {
  for (const Role role : {Role::in, Role::out, Role::inout, Role::scratch}) {
    if (cursor.accept_word(to_string(role))) return role;
  }
  return Role::scalar;
}

std::uint32_t take_alignment(Cursor& cursor) {
  cursor.expect("(");
  const std::int64_t bytes = parse_integer(cursor.word()).value_or(0);
  if (bytes > max_alignment || !std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
    fail(Code::bad_manifest, "align takes a power of two, up to {}", max_alignment);
  }
  cursor.expect(")");
  return static_cast<std::uint32_t>(bytes);
}

void take_qualifiers(Cursor& cursor, Parameter& parameter) {
  while (true) {
    if (cursor.accept_word("zeroed")) {
      parameter.zeroed = true;
    } else if (cursor.accept_word("optional")) {
      parameter.optional = true;
    } else if (cursor.accept_word("align")) {
      parameter.alignment = take_alignment(cursor);
    } else {
      return;
    }
    if (!parameter.is_buffer()) {
      fail(Code::bad_manifest, "zeroed, optional and align come after in, out, inout or scratch");
    }
  }
}

/// Takes one expression: up to a comma, a closing bracket, or a colon that no `?` is waiting for.
std::string_view take_expression(Cursor& cursor) {
  const std::string_view rest = cursor.rest();
  int parentheses = 0;
  int questions = 0;
  std::size_t end = 0;
  for (; end < rest.size() && rest[end] != ']'; ++end) {
    if (rest[end] == '(') ++parentheses;
    if (rest[end] == ')') --parentheses;
    if (rest[end] == '?') ++questions;
    if (rest[end] == ',' && parentheses == 0) break;
    if (rest[end] == ':' && questions-- == 0) break;
  }
  if (end == 0) cursor.refuse("an extent");
  return trim(cursor.take(end));
}

std::vector<ParameterSyntax::Dimension> take_dimensions(Cursor& cursor) {
  if (!cursor.accept("[")) cursor.refuse("the buffer's extents, such as [n] or [*],");
  std::vector<ParameterSyntax::Dimension> dimensions;
  if (!cursor.accept("*")) {
    do {
      const std::string_view extent = take_expression(cursor);
      dimensions.push_back({extent, cursor.accept(":") ? take_expression(cursor) : ""});
    } while (cursor.accept(","));
  }
  cursor.expect("]");
  if (dimensions.size() > max_rank) {
    fail(Code::bad_manifest, "a buffer may have at most {} dimensions", max_rank);
  }
  return dimensions;
}

void check_buffer(const ParameterSyntax& syntax) {
  const Parameter& parameter = syntax.parameter;
  if (parameter.zeroed && (parameter.role == Role::in || parameter.role == Role::inout)) {
    fail(Code::bad_manifest, "only an out or scratch buffer can be zeroed");
  }
  if (parameter.role != Role::scratch) return;
  if (parameter.optional) fail(Code::bad_manifest, "scratch can't be optional");
  if (syntax.dimensions.empty()) fail(Code::bad_manifest, "scratch needs a size, not [*]");
}

void take_formula(Cursor& cursor, ParameterSyntax& syntax) {
  if (cursor.rest().starts_with('[')) {
    fail(Code::bad_manifest, "a buffer starts with in, out, inout or scratch");
  }
  if (!cursor.accept("=")) return;
  if (!is_integer(syntax.parameter.type)) {
    fail(Code::bad_manifest, "only an integer can be computed, not {}",
         to_string(syntax.parameter.type));
  }
  syntax.parameter.role = Role::computed;
  syntax.formula = cursor.take(cursor.rest().size());
}

}  // namespace

ParameterSyntax parse_parameter(std::string_view spelling, const TypeBindings& types) {
  Cursor cursor(spelling);
  ParameterSyntax syntax;
  Parameter& parameter = syntax.parameter;
  parameter.spelling = cursor.rest();
  parameter.role = take_direction(cursor);
  take_qualifiers(cursor, parameter);

  const std::string_view type = cursor.type();
  parameter.type = parse_type(type, types);
  parameter.alignment = std::max(parameter.alignment, alignment_of(parameter.type));
  parameter.range = range_of(parameter.type.element);
  if (const TypeBinding* binding = find_binding(type, types)) parameter.type_name = binding->name;

  if (!is_identifier(cursor.peek_word())) cursor.refuse("the parameter's name");
  parameter.name = cursor.word();

  if (parameter.is_buffer()) {
    syntax.dimensions = take_dimensions(cursor);
    check_buffer(syntax);
  } else {
    take_formula(cursor, syntax);
  }
  if (!cursor.at_end()) cursor.refuse("nothing more");
  return syntax;
}

}  // namespace kerndock::schema

namespace kerndock {

std::string_view to_string(Role role) {
  constexpr std::array<std::string_view, 6> names{"scalar", "computed", "in",
                                                  "out",    "inout",    "scratch"};
  return names.at(static_cast<std::size_t>(role));
}

}  // namespace kerndock
