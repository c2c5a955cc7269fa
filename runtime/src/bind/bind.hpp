#pragma once

#include <cstdint>
#include <span>

#include "bind/call.hpp"
#include "kerndock/argument.hpp"
#include "kerndock/launch.hpp"
#include "schema/schema.hpp"

namespace kerndock::bind {

/// The buffers that a call may leave out, for a caller that wants to learn their layouts.
enum class Absent : std::uint8_t { none, outputs, any_buffer };

/// What binding needs to know besides the call.
struct BindSettings {
  /// The value of `device.sms`.
  std::int64_t sms = 1;
  Absent may_be_absent = Absent::none;
  /// If set, it is used whatever the arguments' types would choose.
  const Signature* signature = nullptr;
};

/// Checks a call against its schema and fills in `call`, or throws an error that names the kernel,
/// the parameter and the values. It allocates nothing unless it throws.
void bind_call(const KernelSchema& kernel, const Launch& launch,
               std::span<const Argument> arguments, const BindSettings& settings, Call& call);

}  // namespace kerndock::bind
