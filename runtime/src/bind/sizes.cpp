#include "bind/sizes.hpp"

#include <algorithm>

#include "bind/descriptor_limits.hpp"
#include "bind/variant.hpp"

namespace kerndock::bind {
namespace {

bool keeps_extents(const Parameter& own, const std::int64_t* before, const Call& call) {
  const auto is_same = [&](const Dimension& then, const Dimension& now) {
    return then.extent.evaluate(before) == now.extent.evaluate(call.values.data()) &&
           (!then.stride || !now.stride ||
            then.stride->evaluate(before) == now.stride->evaluate(call.values.data()));
  };
  return own.role == Role::scratch || call.bound[own.index].kind == Kind::null ||
         std::ranges::equal(own.dimensions, call.signature->parameters[own.index].dimensions,
                            is_same);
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

bool refit(Call& call, const Signature& configured, std::vector<std::int64_t>& before) try {
  const Signature& own = *call.signature;
  const Variant& variant = *call.variant;
  before = call.values;
  call.signature = &configured;
  const auto is_kept = [&](std::uint16_t index) {
    return keeps_extents(own.parameters[index], before.data(), call);
  };
  if (!takes_variant(variant.index, call) || !std::ranges::all_of(own.buffers, is_kept)) {
    std::ranges::copy(before, call.values.begin());
    call.signature = &own;
    call.variant = &variant;
    return false;
  }
  for (const std::uint16_t index : own.buffers) {
    const Parameter& buffer = configured.parameters[index];
    if (buffer.role != Role::scratch) continue;
    call.bound[index].bytes = call.extents_of(buffer).reach * buffer.type.size;
  }
  if (!configured.descriptors.empty()) check_descriptors(call);
  return true;
} catch (const Expression::Undefined& undefined) {
  call.refuse_undefined(undefined);
}

}  // namespace kerndock::bind
