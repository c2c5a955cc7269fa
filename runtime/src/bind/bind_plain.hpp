#pragma once

// The part of `bind_call` that takes buffers which are exactly what the schema describes: device
// memory of the right type, contiguous, aligned, and of the very shape. Nearly every call on a hot
// path is like that, so this only says yes or no. What it turns down goes
// through the full rules, which accept all that this does.

#include <cstdint>
#include <cstring>

#include "bind/bind_extents.hpp"
#include "bind/call.hpp"

namespace kerndock::bind {

/// Works out `signature.plain` from its parameters.
void plan_plain_calls(Signature& signature);

[[gnu::always_inline]] inline bool take_plain_buffers(const schema::PlainCall& plan,
                                                      const Argument* arguments, Call& call) {
  if (!plan.possible) return false;
  for (const schema::PlainCall::Buffer& buffer : plan.buffers) {
    const Argument& argument = arguments[buffer.position];
    if (std::memcmp(&argument.type, &buffer.type, sizeof(Type)) != 0 ||
        argument.kind != Argument::Kind::device || !argument.contiguous ||
        static_cast<int>(argument.writable) < static_cast<int>(buffer.written) ||
        (reinterpret_cast<std::uintptr_t>(argument.data) & buffer.misaligned) != 0) [[unlikely]] {
      return false;
    }
    Bound& bound = call.bound[buffer.index];
    bound = {&argument, argument.data, (argument.count * buffer.size) | buffer.unsettled};
    call.pointers[buffer.index] = &bound.data;
  }

  for (const schema::PlainCall::Extent& extent : plan.extents) {
    const Argument& argument = arguments[extent.position];
    std::int64_t value = argument.count;
    if (extent.rank > 1) [[unlikely]] {
      if (argument.layout == nullptr || argument.layout->shape().size() != extent.rank) {
        return false;
      }
      value = argument.layout->shape()[extent.axis];
    }
    if (extent.origin != origin::unknown) {
      call.values[extent.slot] = value;
      call.origins[extent.slot] = extent.origin;
    } else if (call.values[extent.slot] != value) {
      return false;
    }
  }
  return true;
}

}  // namespace kerndock::bind
