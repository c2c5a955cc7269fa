// Evaluating an expression. expression_parser.cpp builds one.

#include "schema/expression.hpp"

#include <algorithm>
#include <limits>

namespace kerndock::schema {

void Expression::undefined(std::string_view reason) const { throw Undefined{this, reason}; }

std::int64_t Expression::operate(const Node& node, const std::int64_t* values) const {
  const auto operand = [&](std::uint16_t index) { return value_of(nodes_[index], values); };
  const std::int64_t a = operand(node.first);
  switch (node.op) {
    case Op::negate: return combine(Op::subtract, 0, a);
    case Op::complement: return ~a;
    case Op::logical_not: return a == 0 ? 1 : 0;
    case Op::choose: return operand(a != 0 ? node.second : node.third);
    case Op::logical_and: return a != 0 && operand(node.second) != 0 ? 1 : 0;
    case Op::logical_or: return a != 0 || operand(node.second) != 0 ? 1 : 0;
    default: break;
  }
  return combine(node.op, a, operand(node.second));
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): one flat case for each operator
std::int64_t Expression::combine(Op op, std::int64_t a, std::int64_t b) const {
  if (op == Op::divide || op == Op::remainder || op == Op::ceil_div) {
    if (b == 0) undefined("divides by zero");
    if (b == -1 && a == std::numeric_limits<std::int64_t>::min()) undefined("overflows");
  }
  if ((op == Op::shift_left || op == Op::shift_right) && (b < 0 || b > 63)) {
    undefined("shifts by less than 0 or more than 63");
  }
  std::int64_t result = 0;
  bool overflow = false;
  switch (op) {
    case Op::add: overflow = __builtin_add_overflow(a, b, &result); break;
    case Op::subtract: overflow = __builtin_sub_overflow(a, b, &result); break;
    case Op::multiply: overflow = __builtin_mul_overflow(a, b, &result); break;
    case Op::shift_left:
      overflow = __builtin_mul_overflow(a, std::uint64_t{1} << b, &result);
      break;
    case Op::shift_right: return a >> b;
    case Op::divide: return a / b;
    case Op::remainder: return a % b;
    case Op::ceil_div: return a / b + (a % b != 0 && (a < 0) == (b < 0) ? 1 : 0);
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::less: return a < b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::greater: return a > b ? 1 : 0;
    case Op::greater_equal: return a >= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    default: break;
  }
  if (overflow) undefined("overflows");
  return result;
}

bool Expression::holds(const std::int64_t* values) const try {
  return evaluate(values) != 0;
} catch (const Undefined&) {
  return false;
}

std::vector<std::int64_t> Expression::constants() const {
  std::vector<std::int64_t> numbers{root_.constant};
  for (const Node& node : nodes_) numbers.push_back(node.constant);
  std::erase(numbers, 0);
  return numbers;
}

}  // namespace kerndock::schema
