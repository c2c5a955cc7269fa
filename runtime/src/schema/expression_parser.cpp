// Parsing an expression. expression.cpp evaluates one.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/fail.hpp"
#include "base/toml.hpp"
#include "schema/cursor.hpp"
#include "schema/expression.hpp"

namespace kerndock::schema {
namespace {

using Op = Expression::Op;
using Node = Expression::Node;

/// Bounds how deeply evaluation recurses along a chain such as `a + b + c`.
constexpr std::size_t max_nodes = 1024;

struct Operator {
  std::string_view symbol;
  Op op;
  int precedence = 0;
};

// A symbol comes before any other that it starts with.
constexpr std::array<Operator, 18> binary_operators{{
    {"||", Op::logical_or, 1},
    {"&&", Op::logical_and, 2},
    {"|", Op::bit_or, 3},
    {"^", Op::bit_xor, 4},
    {"&", Op::bit_and, 5},
    {"==", Op::equal, 6},
    {"!=", Op::not_equal, 6},
    {"<<", Op::shift_left, 8},
    {">>", Op::shift_right, 8},
    {"<=", Op::less_equal, 7},
    {">=", Op::greater_equal, 7},
    {"<", Op::less, 7},
    {">", Op::greater, 7},
    {"+", Op::add, 9},
    {"-", Op::subtract, 9},
    {"*", Op::multiply, 10},
    {"/", Op::divide, 10},
    {"%", Op::remainder, 10},
}};

constexpr std::array<Operator, 3> unary_operators{
    {{"-", Op::negate}, {"~", Op::complement}, {"!", Op::logical_not}}};

constexpr std::array<Operator, 3> functions{
    {{"min", Op::min}, {"max", Op::max}, {"ceil_div", Op::ceil_div}}};

std::int64_t parse_literal(std::string_view word) {
  const bool hex = word.starts_with("0x") || word.starts_with("0X");
  if (!hex && word.size() > 1 && word[0] == '0' && is_digit(word[1])) {
    fail(Code::bad_manifest, "'{}' has a leading zero, which C would read as octal", word);
  }
  std::int64_t value = 0;
  const auto [end, error] =
      std::from_chars(word.begin() + (hex ? 2 : 0), word.end(), value, hex ? 16 : 10);
  if (error != std::errc{} || end != word.end()) {
    fail(Code::bad_manifest, "'{}' is not a 64-bit integer", word);
  }
  return value;
}

/// So that the text of an expression says all that it means.
std::string with_numbers_for_constants(std::string_view source, const Scope& scope) {
  if (scope.constants().empty()) return std::string(source);
  const auto is_in_word = [](char c) { return is_name_character(c) || c == '.'; };
  std::string result;
  while (!source.empty()) {
    const std::size_t length = std::ranges::find_if_not(source, is_in_word) - source.begin();
    const std::string_view word = source.substr(0, std::max<std::size_t>(length, 1));
    const std::optional<std::int64_t> value = scope.constant(word);
    if (!value) result += word;
    if (value) result += *value < 0 ? text("({})", *value) : std::to_string(*value);
    source.remove_prefix(word.size());
  }
  return result;
}

/// Recursive descent. Each rule appends nodes, and returns the index of its own.
class Parser {
 public:
  Parser(std::string_view source, const Scope& scope, std::vector<Node>& nodes)
      : cursor_(source), scope_(scope), nodes_(nodes) {}

  void parse() {
    conditional(0);
    if (!cursor_.at_end()) cursor_.refuse("an operator");
  }

 private:
  std::uint16_t add(const Node& node) {
    if (nodes_.size() == max_nodes) {
      fail(Code::bad_manifest, "an expression may have at most {} terms", max_nodes);
    }
    nodes_.push_back(node);
    return static_cast<std::uint16_t>(nodes_.size() - 1);
  }

  std::uint16_t conditional(int depth) {
    const std::uint16_t condition = binary(1, depth);
    if (!cursor_.accept("?")) return condition;
    const std::uint16_t if_true = conditional(depth + 1);
    cursor_.expect(":");
    return add({Op::choose, condition, if_true, conditional(depth + 1)});
  }

  std::uint16_t binary(int min_precedence, int depth) {
    std::uint16_t left = unary(depth);
    while (true) {
      const auto* next =
          std::find_if(binary_operators.begin(), binary_operators.end(),
                       [&](const Operator& op) { return cursor_.rest().starts_with(op.symbol); });
      if (next == binary_operators.end() || next->precedence < min_precedence) return left;
      cursor_.expect(next->symbol);
      left = add({next->op, left, binary(next->precedence + 1, depth)});
    }
  }

  std::uint16_t unary(int depth) {
    if (depth > max_nesting) {
      fail(Code::bad_manifest, "an expression is nested more than {} levels deep", max_nesting);
    }
    if (cursor_.accept("+")) return unary(depth + 1);
    for (const Operator& op : unary_operators) {
      if (cursor_.accept(op.symbol)) return add({op.op, unary(depth + 1)});
    }
    if (cursor_.accept("(")) return closed(conditional(depth + 1));

    const std::string_view word = cursor_.word();
    if (word.empty()) cursor_.refuse("a number or a name");
    if (is_digit(word.front())) return add({.constant = parse_literal(word)});
    if (cursor_.accept("(")) return closed(call(word, depth + 1));
    if (const auto slot = scope_.find(word)) return add({Op::name, *slot});
    if (word == "true" || word == "false") return add({.constant = word == "true" ? 1 : 0});
    fail(Code::bad_manifest, "'{}' is not an integer parameter or an extent{}", word,
         did_you_mean(word, scope_.names()));
  }

  std::uint16_t call(std::string_view name, int depth) {
    if (name == "sizeof") return add({.constant = parse_type(cursor_.type(), scope_.types()).size});
    if (name == "present") return presence(cursor_.word());
    for (const Operator& function : functions) {
      if (function.symbol != name) continue;
      const std::uint16_t first = conditional(depth);
      cursor_.expect(",");
      return add(simplified({function.op, first, conditional(depth)}));
    }
    fail(Code::bad_manifest,
         "unknown function '{}'; there are min, max, ceil_div, present and sizeof", name);
  }

  std::uint16_t presence(std::string_view buffer) {
    if (const auto slot = scope_.find(presence_of(buffer))) return add({Op::name, *slot});
    fail(Code::bad_manifest, "present takes the name of an optional buffer, not '{}'", buffer);
  }

  [[nodiscard]] Node simplified(const Node& node) const {
    const Node& a = nodes_[node.first];
    const Node& b = nodes_[node.second];
    const auto divisor = static_cast<std::uint64_t>(b.constant);
    if (node.op != Op::ceil_div || a.op != Op::name || b.op != Op::constant ||
        !std::has_single_bit(divisor)) {
      return node;
    }
    const auto shift = static_cast<std::uint16_t>(std::countr_zero(divisor));
    return {Op::name_in_blocks, a.first, shift, 0, b.constant};
  }

  std::uint16_t closed(std::uint16_t node) {
    cursor_.expect(")");
    return node;
  }

  Cursor cursor_;
  const Scope& scope_;
  std::vector<Node>& nodes_;
};

}  // namespace

Expression::Expression(std::string_view source, const Scope& scope)
    : source_(with_numbers_for_constants(trim(source), scope)) {
  Parser(source_, scope, nodes_).parse();
  root_ = nodes_.back();
  for (const Node& node : nodes_) {
    if (node.op == Op::name && std::count(inputs_.begin(), inputs_.end(), node.first) == 0) {
      inputs_.push_back(node.first);
    }
  }
}

std::size_t Expression::rewrite(const Node& node, const Rewriter& to) const {
  if (node.op == Op::constant) return to.constant(node.constant);
  if (node.op == Op::name) return to.name(node.first);
  if (node.op == Op::name_in_blocks) {
    return to.apply("ceil_div", to.name(node.first), to.constant(node.constant), 0);
  }
  const auto operand = [&](std::uint16_t index) { return rewrite(nodes_[index], to); };
  const auto truth = [&] { return to.apply("!=", operand(node.second), to.constant(0), 0); };
  const std::size_t a = operand(node.first);
  switch (node.op) {
    case Op::negate: return to.apply("-", to.constant(0), a, 0);
    case Op::complement: return to.apply("-", to.constant(-1), a, 0);
    case Op::logical_not: return to.apply("==", a, to.constant(0), 0);
    case Op::choose: return to.apply("?", a, operand(node.second), operand(node.third));
    case Op::logical_and: return to.apply("?", a, truth(), to.constant(0));
    case Op::logical_or: return to.apply("?", a, to.constant(1), truth());
    default: break;
  }
  const auto* spelled = std::ranges::find(binary_operators, node.op, &Operator::op);
  if (spelled == binary_operators.end()) {
    spelled = std::ranges::find(functions, node.op, &Operator::op);
  }
  return to.apply(spelled->symbol, a, operand(node.second), 0);
}

}  // namespace kerndock::schema
