#pragma once

#include <cstdint>
#include <span>

#include "kerndock/argument.hpp"
#include "kerndock/launch.hpp"
#include "schema/call.hpp"
#include "schema/schema.hpp"

namespace kerndock {

/// What binding needs to know besides the call.
struct BindSettings {
  /// The value of `device.sms`.
  std::int64_t sms = 1;
  /// Lets `out` buffers be absent, for a caller that wants to learn their layouts.
  bool outputs_may_be_absent = false;
};

/// Checks a call against its schema and fills in `call`, or throws an error that names the kernel,
/// the parameter and the values. It allocates nothing unless it throws.
void bind_call(const KernelSchema& kernel, const Launch& launch,
               std::span<const Argument> arguments, const BindSettings& settings, Call& call);

}  // namespace kerndock
