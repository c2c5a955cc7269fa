#include "bind/call.hpp"

#include "schema/layout.hpp"
#include "schema/number.hpp"

namespace kerndock::bind {
namespace {

[[noreturn, gnu::cold]] void refuse_dimension(const Parameter& buffer, const Dimension& dimension,
                                              const Call& call) {
  const auto check = [&](const Expression& expression, std::string_view what) {
    if (expression.evaluate(call.values.data()) >= 0) return;
    call.refuse("{} can't have a negative {}: {}", buffer.name, what, call.explain(expression));
  };
  check(dimension.extent, "extent");
  if (dimension.stride) check(*dimension.stride, "stride");
  call.refuse("{} is too large to address: {}", buffer.name, call.explain(dimension.extent));
}

}  // namespace

Call::Call(const KernelSchema& schema, const Signature& overload, std::int64_t sms)
    : kernel(&schema),
      signature(&overload),
      values(overload.words),
      bound(overload.parameters.size()),
      origins(overload.scope.size(), origin::unknown) {
  values[slot::sms] = sms;
  for (const Parameter& parameter : overload.parameters) {
    if (parameter.is_constant()) values[parameter.word] = parameter.constant;
  }
}

std::int64_t Call::evaluate(const Expression& expression) const try {
  return expression.evaluate(values.data());
} catch (const Expression::Undefined& undefined) {
  refuse_undefined(undefined);
}

void Call::refuse_undefined(const Expression::Undefined& undefined) const {
  const Expression& expression = *undefined.expression;
  refuse("{} {}{}{}", expression.source(), undefined.reason,
         expression.inputs().empty() ? "" : ", with ", explain(expression.inputs()));
}

Extents Call::extents_of(const Parameter& buffer) const {
  Extents made;  // NOLINT(*-member-init)
  made.rank = buffer.dimensions.size();
  // With room to add up every axis.
  const std::int64_t headroom = std::int64_t{buffer.type.size} * max_rank;
  std::int64_t dense = 1;
  std::int64_t count = 1;
  std::int64_t reach = 1;
  bool contiguous = true;
  bool is_empty = false;
  bool too_many = false;
  for (std::size_t axis = made.rank; axis-- > 0;) {
    const Dimension& dimension = buffer.dimensions[axis];
    const std::int64_t size = dimension.extent.evaluate(values.data());
    std::int64_t stride = dense;
    if (dimension.stride) {
      stride = dimension.stride->evaluate(values.data());
    } else if (buffer.has_descriptor() && values[buffer.strides_word() + axis] != no_gaps) {
      stride = values[buffer.strides_word() + axis];
    }
    std::int64_t bytes = 0;
    if ((size | stride) < 0 || __builtin_mul_overflow(size, stride, &dense) ||
        __builtin_mul_overflow(dense, headroom, &bytes)) {
      refuse_dimension(buffer, dimension, *this);
    }
    made.sizes[axis] = size;
    made.strides[axis] = stride;
    contiguous = contiguous && (size <= 1 || stride == count);
    is_empty = is_empty || size == 0;
    too_many = __builtin_mul_overflow(count, size, &count) || too_many;
    if (size != 0) reach += dense - stride;
  }
  if (too_many && !is_empty) refuse_dimension(buffer, buffer.dimensions.front(), *this);
  made.count = count;
  made.reach = is_empty ? 0 : reach;
  made.contiguous = contiguous || is_empty;
  return made;
}

Layout Call::layout_of(const Parameter& buffer) const {
  if (buffer.dimensions.empty()) return Layout(bound[buffer.index].bytes / buffer.type.size);
  return extents_of(buffer).layout();
}

std::int64_t Call::pointwise_run() const try {
  const bool is_one_row = axes(slot::grid)[1] * axes(slot::grid)[2] == 1 &&
                          axes(slot::block)[1] * axes(slot::block)[2] == 1;
  if (!variant->pointwise || is_overridden || !is_one_row) return 0;
  const std::int64_t run = variant->pointwise->evaluate(values.data());
  return run > 0 && run <= INT32_MAX ? run : 0;
} catch (const Expression::Undefined&) {
  return 0;
}

std::int64_t Call::pointwise_elements() const {
  for (const std::uint16_t index : signature->buffers) {
    const Parameter& buffer = signature->parameters[index];
    // An optional one may be null.
    if (buffer.is_pointwise && bound[index].bytes != 0) {
      return bound[index].bytes / buffer.type.size;
    }
  }
  return 0;
}

std::string Call::explain(Slot slot) const {
  std::string explanation = text("{} = {}", signature->scope.name(slot), values[slot]);
  if (origins[slot] >= origin::inferred) {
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
    case Kind::absent: return "missing";
    case Kind::null: return "null";
    case Kind::type: return text("the type {}", to_string(type));
    case Kind::scalar:
      if (type.lanes > 1 || type.element == Element::bytes) {
        return text("a value of type {}", to_string(type));
      }
      return text(
          "the {} {}", to_string(type),
          schema::spell_number(schema::load_number(type.element, argument.data), type.element));
    case Kind::host:
    case Kind::device: break;
  }
  return text("a buffer of {} {}{}", argument.count, to_string(type),
              argument.contiguous ? "" : " that is not contiguous");
}

}  // namespace kerndock::bind
