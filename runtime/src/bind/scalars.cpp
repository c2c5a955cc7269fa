#include "bind/scalars.hpp"

#include <array>
#include <variant>

#include "schema/number.hpp"

namespace kerndock::bind {
namespace {

[[noreturn]] void refuse_scalar(const ScalarTarget& target, const Argument& argument,
                                const Call& call) {
  call.refuse("{} is {}, but must be a value of type {}", target.name, describe(argument),
              to_string(target.type));
}

/// Converts the lanes of `argument` to those of the target.
void convert_lanes(const ScalarTarget& target, const Argument& argument, std::byte* result,
                   const Call& call) {
  const Type type = target.type;
  const Element from = argument.type.element;
  const bool is_list = argument.kind == Kind::host && argument.contiguous && type.lanes > 1;
  if ((argument.kind != Kind::scalar && !is_list) || from == Element::bytes ||
      argument.count * argument.type.lanes != type.lanes) {
    refuse_scalar(target, argument, call);
  }
  const auto* source = static_cast<const std::byte*>(argument.data);
  for (int lane = 0; lane < type.lanes; ++lane) {
    const schema::Number number = schema::load_number(from, source);
    if (from == Element::character && schema::same_element(from, type.element)) {
      *result = *source;
    } else if (!schema::store_number(number, type.element, result)) {
      call.refuse("{} = {}, which doesn't fit in {}", target.name,
                  schema::spell_number(number, from), to_string(type));
    }
    source += argument.type.size / argument.type.lanes;
    result += type.size / type.lanes;
  }
}

}  // namespace

void check_is_allowed(const Parameter& scalar, const Call& call) {
  // An integer's word starts with its own bytes.
  const std::string objection =
      scalar.allowed->objection(scalar.name, scalar.type, &call.values[scalar.word]);
  if (!objection.empty()) call.refuse("{}", objection);
}

std::int64_t convert_integer(const ScalarTarget& target, const Argument& argument,
                             const Call& call) {
  std::array<std::byte, 8> converted{};
  const bool as_given = argument.kind == Kind::scalar && argument.type == target.type;
  if (!as_given) convert_lanes(target, argument, converted.data(), call);
  const schema::Number number =
      schema::load_number(target.type.element, as_given ? argument.data : converted.data());
  if (const auto* value = std::get_if<std::int64_t>(&number)) return *value;
  const std::uint64_t big = std::get<std::uint64_t>(number);
  if (target.in_formula) call.refuse("{} = {}, which is too large to be a size", target.name, big);
  return static_cast<std::int64_t>(big);
}

void convert_scalar(const ScalarTarget& target, const Argument& argument, void* result,
                    const Call& call) {
  const std::uint32_t group = schema::group_size(argument.type, target.type);
  const bool is_struct = target.type.element == Element::bytes;
  const bool is_list =
      argument.kind == Kind::host && argument.contiguous && (group > 1 || is_struct);
  if ((argument.kind == Kind::scalar || is_list) && group != 0 && argument.count == group) {
    std::memcpy(result, argument.data, target.type.size);
    return;
  }
  if (is_struct) refuse_scalar(target, argument, call);
  convert_lanes(target, argument, static_cast<std::byte*>(result), call);
}

}  // namespace kerndock::bind
