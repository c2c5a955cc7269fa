#pragma once

// The integer expressions in which a schema gives extents, geometry and conditions.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/scope.hpp"

namespace kerndock::schema {

/// 64-bit integer arithmetic over a scope's names: C's operators, `min`, `max`, `ceil_div`,
/// `present(NAME)` and `sizeof(TYPE)`.
class Expression {
 public:
  enum class Op : std::uint8_t {
    constant,
    name,
    name_in_blocks,  ///< `ceil_div` of a name by a power of two, which is most kernels' geometry.
    negate,
    complement,
    logical_not,
    choose,
    logical_and,
    logical_or,
    add,
    subtract,
    multiply,
    divide,
    remainder,
    shift_left,
    shift_right,
    bit_and,
    bit_or,
    bit_xor,
    less,
    less_equal,
    greater,
    greater_equal,
    equal,
    not_equal,
    min,
    max,
    ceil_div,
  };

  /// A leaf, or an operation on earlier nodes.
  struct Node {
    Op op = Op::constant;
    std::uint16_t first = 0;  ///< For a name, its slot.
    std::uint16_t second = 0;
    std::uint16_t third = 0;
    std::int64_t constant = 0;
  };

  /// Thrown by `evaluate`, for the caller to describe with the values that it has.
  struct Undefined {
    const Expression* expression;
    std::string_view reason;  ///< Such as "overflows".
  };

  /// Builds an expression in another form, whose parts it knows by number.
  struct Rewriter {
    std::function<std::size_t(std::int64_t)> constant;
    std::function<std::size_t(Slot)> name;
    /// A function, a binary operator other than `&&` and `||`, or `?`, which alone uses the third.
    std::function<std::size_t(std::string_view, std::size_t, std::size_t, std::size_t)> apply;
  };

  /// The constant 0.
  Expression() = default;
  /// Throws if `source` is malformed, or uses a name that `scope` lacks.
  Expression(std::string_view source, const Scope& scope);

  /// `values` holds the value of each slot.
  [[nodiscard]] std::int64_t evaluate(const std::int64_t* values) const {
    return value_of(root_, values);
  }

  /// Whether it is defined there, and not 0.
  [[nodiscard]] bool holds(const std::int64_t* values) const;

  /// The slot, if the expression is one name alone; else `slot::none`.
  [[nodiscard]] Slot lone_name() const { return root_.op == Op::name ? root_.first : slot::none; }
  /// The slots that it reads, each once.
  [[nodiscard]] const std::vector<Slot>& inputs() const { return inputs_; }
  /// The numbers that are written in it.
  [[nodiscard]] std::vector<std::int64_t> constants() const;
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] std::size_t rewrite(const Rewriter& to) const { return rewrite(root_, to); }

 private:
  [[nodiscard]] std::size_t rewrite(const Node& node, const Rewriter& to) const;
  std::int64_t value_of(const Node& node, const std::int64_t* values) const {
    if (node.op == Op::name) return values[node.first];
    if (node.op == Op::name_in_blocks) {
      const std::int64_t value = values[node.first];
      return (value >> node.second) + ((value & (node.constant - 1)) != 0 ? 1 : 0);
    }
    return node.op == Op::constant ? node.constant : operate(node, values);
  }
  std::int64_t operate(const Node& node, const std::int64_t* values) const;
  [[nodiscard]] std::int64_t combine(Op op, std::int64_t a, std::int64_t b) const;
  [[noreturn]] void undefined(std::string_view reason) const;

  Node root_;
  std::vector<Node> nodes_;
  std::vector<Slot> inputs_;
  std::string source_ = "0";
};

/// `a / b`, rounded up. Both are positive, or `a` is 0.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  const auto divisor = static_cast<std::uint64_t>(b);
  const std::uint64_t padded = static_cast<std::uint64_t>(a) + divisor - 1;
  // Block sizes and vector widths are nearly always powers of two, and a shift is far quicker.
  const bool power_of_two = (divisor & (divisor - 1)) == 0;
  return static_cast<std::int64_t>(power_of_two ? padded >> __builtin_ctzll(divisor)
                                                : padded / divisor);
}

}  // namespace kerndock::schema
