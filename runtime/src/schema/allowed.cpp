#include "schema/allowed.hpp"

#include <algorithm>
#include <variant>

#include "base/text.hpp"
#include "schema/number.hpp"

namespace kerndock::schema {

Allowed::Exact Allowed::load(Element element, const void* source) {
  const Number number = load_number(element, source);
  if (const auto* real = std::get_if<double>(&number)) return *real;
  if (const auto* big = std::get_if<std::uint64_t>(&number)) return static_cast<Exact>(*big);
  return static_cast<Exact>(std::get<std::int64_t>(number));
}

std::string Allowed::objection(std::string_view name, Type type, const void* source) const {
  const auto* bytes = static_cast<const std::byte*>(source);
  for (int lane = 0; lane < type.lanes; ++lane, bytes += type.size / type.lanes) {
    const Exact value = load(type.element, bytes);
    const bool is_chosen = choices.empty() || std::ranges::find(choices, value) != choices.end();
    if (min <= value && value <= max && is_chosen) continue;
    return text("{}{} = {}, but must be {}", name, type.lanes > 1 ? text("[{}]", lane) : "",
                spell_number(load_number(type.element, bytes), type.element), wording);
  }
  return {};
}

}  // namespace kerndock::schema
