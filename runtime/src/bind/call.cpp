#include "bind/call.hpp"

#include <algorithm>
#include <vector>

#include "schema/layout.hpp"
#include "schema/number.hpp"

namespace kerndock::bind {

Layout Call::layout_of(const Parameter& buffer) const {
  const std::size_t rank = buffer.dimensions.size();
  if (rank == 0) return Layout(bound[buffer.index].bytes / buffer.type.size);

  const auto value_of = [&](const Expression& expression, std::string_view what) {
    const std::int64_t value = expression.evaluate(values.data());
    if (value < 0) {
      refuse("{} can't have a negative {}: {}", buffer.name, what, explain(expression));
    }
    return value;
  };
  std::array<std::int64_t, max_rank> extents{};
  std::array<std::int64_t, max_rank> strides{};
  std::int64_t dense = 1;
  std::int64_t bytes = 0;
  for (std::size_t axis = rank; axis-- > 0;) {
    const Dimension& dimension = buffer.dimensions[axis];
    extents[axis] = value_of(dimension.extent, "extent");
    strides[axis] = dimension.stride ? value_of(*dimension.stride, "stride") : dense;
    if (__builtin_mul_overflow(extents[axis], strides[axis], &dense) ||
        __builtin_mul_overflow(dense, buffer.type.size * max_rank, &bytes)) {
      refuse("{} is too large to address: {}", buffer.name, explain(dimension.extent));
    }
  }
  return with_context(kernel->full_name, [&] {
    return Layout(Shape(std::span(extents.data(), rank)), Shape(std::span(strides.data(), rank)));
  });
}

std::string Call::explain(Slot slot) const {
  std::string explanation = text("{} = {}", signature->scope.name(slot), values[slot]);
  if (slot >= slot::first_name && origins[slot] >= origin::inferred) {
    explanation += text(" (from {})", signature->parameters[origins[slot] - origin::inferred].name);
  }
  return explanation;
}

std::string Call::explain(std::span<const Slot> slots) const {
  std::vector<std::string> explanations;
  for (const Slot slot : slots) explanations.push_back(explain(slot));
  return list_of(explanations, "and");
}

std::string Call::explain(const Expression& expression) const {
  if (expression.lone_name() != slot::none) return explain(expression.lone_name());
  const std::int64_t value = expression.evaluate(values.data());
  if (expression.inputs().empty()) return text("the schema says {}", value);
  return text("{} = {}, with {}", expression.source(), value, explain(expression.inputs()));
}

std::string describe(const Argument& argument) {
  const Type type = argument.type;
  switch (argument.kind) {
    case Argument::Kind::absent: return "missing";
    case Argument::Kind::null: return "null";
    case Argument::Kind::scalar:
      if (type.lanes > 1 || type.element == Element::bytes) {
        return text("a value of type {}", to_string(type));
      }
      return text(
          "the {} {}", to_string(type),
          schema::spell_number(schema::load_number(type.element, argument.data), type.element));
    case Argument::Kind::host:
    case Argument::Kind::device: break;
  }
  return text("a buffer of {} {}", argument.count, to_string(type));
}

}  // namespace kerndock::bind
