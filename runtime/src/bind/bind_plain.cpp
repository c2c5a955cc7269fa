#include "bind/bind_plain.hpp"

#include <algorithm>
#include <set>

namespace kerndock::bind {
namespace {

/// Whether each extent is a name that a buffer can supply, so that its shape says everything.
bool has_plain_extents(const Parameter& buffer, const Signature& signature) {
  return std::all_of(buffer.dimensions.begin(), buffer.dimensions.end(), [&](const Dimension& d) {
    return !d.stride && signature.is_inferable(d.extent.lone_name());
  });
}

schema::PlainCall plan_form(const Signature& signature, std::size_t form) {
  schema::PlainCall plan;
  std::set<Slot> known;
  for (const Parameter& parameter : signature.parameters) {
    if (parameter.position.at(form) != Parameter::not_passed) known.insert(parameter.slot);
  }
  for (const Parameter& buffer : signature.parameters) {
    if (!buffer.is_buffer()) continue;
    if (buffer.zeroed || !buffer.is_passed()) return {};
    const std::uint16_t position = buffer.position.at(form);
    const bool is_plain = has_plain_extents(buffer, signature);
    plan.buffers.push_back({buffer.type, buffer.type.size, is_plain ? 0 : unsettled,
                            buffer.alignment - 1, position, buffer.index, buffer.is_written()});
    plan.settles_all = plan.settles_all && is_plain;
    const auto rank = static_cast<std::uint8_t>(is_plain ? buffer.dimensions.size() : 0);
    for (std::uint8_t axis = 0; axis < rank; ++axis) {
      const Slot slot = buffer.dimensions[axis].extent.lone_name();
      const int from =
          known.insert(slot).second ? origin::inferred + buffer.index : origin::unknown;
      plan.extents.push_back({position, slot, static_cast<std::uint16_t>(from), rank, axis});
    }
  }
  plan.possible = true;
  return plan;
}

}  // namespace

void plan_plain_calls(Signature& signature) {
  signature.plain = {plan_form(signature, 0), plan_form(signature, 1)};
}

}  // namespace kerndock::bind
