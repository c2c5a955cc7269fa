#include "schema/parameter.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/fail.hpp"
#include "kerndock/layout.hpp"
#include "schema/cursor.hpp"

namespace kerndock::schema {
namespace {

/// What every allocation is aligned to, and so the most that staged and scratch memory can offer.
constexpr std::int64_t max_alignment = 256;

std::uint32_t take_alignment(Cursor& cursor) {
  cursor.expect("(");
  const std::int64_t bytes = parse_integer(cursor.word()).value_or(0);
  if (bytes > max_alignment || !std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
    fail(Code::bad_manifest, "align takes a power of two, up to {}", max_alignment);
  }
  cursor.expect(")");
  return static_cast<std::uint32_t>(bytes);
}

/// Takes one expression: up to a comma, a closing bracket, or a colon that no `?` is waiting for.
std::string_view take_expression(Cursor& cursor, std::string_view what = "an extent") {
  const std::string_view rest = cursor.rest();
  int parentheses = 0;
  int questions = 0;
  std::size_t end = 0;
  for (; end < rest.size() && rest[end] != ']'; ++end) {
    if (rest[end] == '(') ++parentheses;
    if (rest[end] == ')' && parentheses-- == 0) break;
    if (rest[end] == '?') ++questions;
    if (rest[end] == ',' && parentheses == 0) break;
    if (rest[end] == ':' && questions-- == 0) break;
  }
  if (end == 0) cursor.refuse(what);
  return trim(cursor.take(end));
}

/// Takes `keyword` if it comes next, unless it is a name in `types`, and is the parameter's type.
bool accept_keyword(Cursor& cursor, std::string_view keyword, const TypeBindings& types) {
  Cursor ahead = cursor;
  if (!ahead.accept_word(keyword)) return false;
  if (find_binding(keyword, types) != nullptr && !ahead.word().empty() &&
      ahead.peek_word().empty() && !ahead.rest().starts_with('(') &&
      !ahead.rest().starts_with('<')) {
    return false;
  }
  return cursor.accept_word(keyword);
}

Role take_direction(Cursor& cursor, const TypeBindings& types) {
  for (const Role role : {Role::in, Role::out, Role::inout, Role::scratch}) {
    if (cursor.accept_word(to_string(role))) return role;
  }
  return accept_keyword(cursor, "state", types) ? Role::state : Role::scalar;
}

/// Takes what is in the parentheses after `texture` or `tensormap`, if there are any.
std::vector<std::string_view> take_options(Cursor& cursor, Passing passing, Parameter& parameter) {
  if (parameter.has_descriptor()) {
    fail(Code::bad_manifest, "a buffer makes one texture or one tensor map");
  }
  parameter.passing = passing;
  std::vector<std::string_view> options;
  if (!cursor.accept("(") || cursor.accept(")")) return options;
  do {
    options.push_back(take_expression(cursor, "an option"));
  } while (cursor.accept(","));
  cursor.expect(")");
  return options;
}

/// Returns the options of a texture or a tensor map.
std::vector<std::string_view> take_qualifiers(Cursor& cursor, Parameter& parameter,
                                              const TypeBindings& types) {
  std::vector<std::string_view> options;
  while (true) {
    if (cursor.accept_word("zeroed")) {
      parameter.zeroed = true;
    } else if (cursor.accept_word("optional")) {
      parameter.optional = true;
    } else if (cursor.accept_word("align")) {
      parameter.alignment = take_alignment(cursor);
    } else if (accept_keyword(cursor, "texture", types)) {
      options = take_options(cursor, Passing::texture, parameter);
    } else if (accept_keyword(cursor, "tensormap", types)) {
      options = take_options(cursor, Passing::tensor_map, parameter);
    } else {
      return options;
    }
    if (parameter.is_buffer()) continue;
    if (parameter.passing == Passing::texture) {
      fail(Code::bad_manifest, "texture must come after in");
    }
    fail(Code::bad_manifest,
         "zeroed, optional, align and tensormap come after in, out, inout or scratch");
  }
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
  if (parameter.zeroed && parameter.role != Role::out && parameter.role != Role::scratch) {
    fail(Code::bad_manifest, "only an out or scratch buffer can be zeroed");
  }
  if (parameter.is_passed()) return;
  const std::string_view role = to_string(parameter.role);
  if (parameter.optional) fail(Code::bad_manifest, "{} can't be optional", role);
  if (syntax.dimensions.empty()) fail(Code::bad_manifest, "{} needs a size, not [*]", role);
}

/// Returns what its buffer must be aligned to.
std::uint32_t read_descriptor(std::span<const std::string_view> options, ParameterSyntax& syntax) {
  Parameter& parameter = syntax.parameter;
  const std::size_t rank = syntax.dimensions.size();
  if (parameter.passing == Passing::texture) {
    if (parameter.role != Role::in) fail(Code::bad_manifest, "a texture is only read, so it is in");
    parameter.sampling = read_sampling(options, parameter.type, rank);
    return lane_type(parameter.type).size;
  }
  parameter.tiling = read_tiling(options, parameter.type, rank);
  syntax.box.assign(options.begin(), options.begin() + static_cast<std::ptrdiff_t>(rank));
  return tensor_alignment;
}

void read_constant(std::string_view number, Parameter& parameter) {
  const Type type = parameter.type;
  if (type.lanes != 1 || type.element == Element::bytes || type.size > sizeof parameter.constant) {
    fail(Code::bad_manifest, "a constant is one number, not {}; pad<N> gives zeros",
         to_string(type));
  }
  double value = 0;
  const auto [end, error] = std::from_chars(number.begin(), number.end(), value);
  if (error == std::errc::invalid_argument || end != number.end()) {
    fail(Code::bad_manifest,
         "'{}' is not a plain number, such as 0.5, and only an integer can be computed", number);
  }
  if (error != std::errc{} || !store_number(value, type.element, &parameter.constant)) {
    fail(Code::bad_manifest, "{} doesn't fit in {}", number, to_string(type));
  }
}

void take_formula(Cursor& cursor, ParameterSyntax& syntax, bool is_member) {
  if (cursor.rest().starts_with('[')) {
    fail(Code::bad_manifest, "a buffer starts with in, out, inout or scratch; or with state");
  }
  if (!cursor.accept("=")) return;
  syntax.parameter.role = Role::computed;
  syntax.formula = cursor.take(cursor.rest().size());
  if (is_integer(syntax.parameter.type)) return;
  if (!is_member) {
    fail(Code::bad_manifest,
         "only an integer can be computed, not {}; only a struct's member can be a constant",
         to_string(syntax.parameter.type));
  }
  read_constant(syntax.formula, syntax.parameter);
}

void take_type(Cursor& cursor, Parameter& parameter, const TypeBindings& types) {
  const std::string_view type = cursor.type();
  parameter.type = parse_type(type, types);
  parameter.range = range_of(parameter.type.element);
  if (const TypeBinding* binding = find_binding(type, types)) parameter.type_name = binding->name;
}

void take_name(Cursor& cursor, Parameter& parameter) {
  if (!is_identifier(cursor.peek_word())) cursor.refuse("the parameter's name");
  parameter.name = cursor.word();
}

void take_null(Cursor& cursor, Parameter& parameter) {
  parameter.role = Role::computed;
  parameter.passing = Passing::null;
  parameter.type = type_of<std::uint64_t>;
  take_name(cursor, parameter);
}

void take_parameter(Cursor& cursor, ParameterSyntax& syntax, const TypeBindings& types,
                    bool is_member) {
  Parameter& parameter = syntax.parameter;
  parameter.role = take_direction(cursor, types);
  if (parameter.is_buffer()) parameter.passing = Passing::pointer;
  const std::vector<std::string_view> options = take_qualifiers(cursor, parameter, types);
  take_type(cursor, parameter, types);
  take_name(cursor, parameter);
  if (parameter.is_buffer()) {
    syntax.dimensions = take_dimensions(cursor);
    check_buffer(syntax);
  } else {
    take_formula(cursor, syntax, is_member);
  }
  parameter.alignment =
      std::max(parameter.alignment, parameter.has_descriptor() ? read_descriptor(options, syntax)
                                                               : alignment_of(parameter.type));
}

}  // namespace

ParameterSyntax parse_parameter(std::string_view spelling, const TypeBindings& types,
                                bool is_member) {
  Cursor cursor(spelling);
  ParameterSyntax syntax;
  syntax.parameter.spelling = cursor.rest();
  if (accept_keyword(cursor, "null", types)) {
    take_null(cursor, syntax.parameter);
  } else {
    take_parameter(cursor, syntax, types, is_member);
  }
  if (!cursor.at_end()) cursor.refuse("nothing more");
  return syntax;
}

std::optional<std::uint32_t> parse_alignment(std::string_view spelling) {
  Cursor cursor(spelling);
  if (!cursor.accept_word("align")) return std::nullopt;
  const std::uint32_t alignment = take_alignment(cursor);
  return cursor.at_end() ? std::optional(alignment) : std::nullopt;
}

std::optional<std::uint32_t> parse_padding(std::string_view spelling) {
  Cursor cursor(spelling);
  if (!cursor.accept_word("pad") || !cursor.accept("<")) return std::nullopt;
  const std::int64_t bytes = parse_integer(cursor.word()).value_or(0);
  if (bytes < 1 || bytes > max_struct_bytes || !cursor.accept(">") || !cursor.at_end()) {
    fail(Code::bad_manifest, "padding is pad<N>, with N from 1 to {} and no name",
         max_struct_bytes);
  }
  return static_cast<std::uint32_t>(bytes);
}

}  // namespace kerndock::schema

namespace kerndock {

std::string_view to_string(Role role) {
  constexpr std::array<std::string_view, 7> names{"scalar", "computed", "in",   "out",
                                                  "inout",  "scratch",  "state"};
  return names.at(static_cast<std::size_t>(role));
}

}  // namespace kerndock
