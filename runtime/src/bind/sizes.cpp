#include "bind/sizes.hpp"

#include <algorithm>

#include "bind/descriptor_limits.hpp"
#include "bind/variant.hpp"

namespace kerndock::bind {
namespace {

void check_keeps_extents(const Parameter& own, const std::int64_t* before, const Call& call) {
  const Parameter& buffer = call.signature->parameters[own.index];
  const auto is_same = [&](const Dimension& then, const Dimension& now) {
    return then.extent.evaluate(before) == now.extent.evaluate(call.values.data()) &&
           (!then.stride || !now.stride ||
            then.stride->evaluate(before) == now.stride->evaluate(call.values.data()));
  };
  if (std::ranges::equal(own.dimensions, buffer.dimensions, is_same)) return;
  call.refuse("{} would have other extents than it has by default", buffer.name);
}

}  // namespace

bool is_size(Slot slot, const Call& call) {
  const Parameter* owner = call.signature->owner_of(slot);
  const bool is_read = owner == nullptr || owner->is_buffer() ||
                       (owner->role == Role::scalar && (owner->inferable || owner->in_formula));
  return is_read && call.origins[slot] != origin::unknown;
}

NamedIntegers sizes_of(const Call& call) {
  NamedIntegers sizes;
  const schema::Scope& scope = call.signature->scope;
  for (Slot slot = slot::first_name; slot < scope.size(); ++slot) {
    if (is_size(slot, call)) sizes.emplace_back(scope.name(slot), call.values[slot]);
  }
  return sizes;
}

void refit(Call& call, const Signature& configured, std::vector<std::int64_t>& before) try {
  const Signature& own = *call.signature;
  before = call.values;
  call.signature = &configured;
  const std::size_t variant = call.variant->index;
  choose_variant({}, call);
  if (call.variant->index != variant) call.refuse("the call would take another variant");
  for (const std::uint16_t index : own.buffers) {
    const Parameter& buffer = configured.parameters[index];
    if (buffer.role == Role::scratch) {
      call.bound[index].bytes = call.extents_of(buffer).reach * buffer.type.size;
    } else if (call.bound[index].kind != Kind::null) {
      check_keeps_extents(own.parameters[index], before.data(), call);
    }
  }
  if (!configured.descriptors.empty()) check_descriptors(call);
} catch (const Expression::Undefined& undefined) {
  call.refuse_undefined(undefined);
}

}  // namespace kerndock::bind
