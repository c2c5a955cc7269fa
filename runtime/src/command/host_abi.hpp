#pragma once

// Running a plugin's host function through the ABI's struct, in whichever process has its code.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/interface.hpp"
#include "kerndock/abi/host.h"
#include "kerndock/argument.hpp"

namespace kerndock::command {

/// What a host function may ask for. Any of these may throw.
class HostServices : public Interface {
 public:
  virtual std::optional<std::int64_t> extent(std::string_view name) = 0;
  virtual void dispatch(std::string_view kernel, const Launch& launch,
                        std::span<const Argument> arguments) = 0;
  virtual void log(std::uint32_t level, std::string_view message) = 0;
  virtual void* state(const kerndock_state_kind& kind) = 0;
};

/// The first members of the ABI's struct.
struct HostFrame {
  std::int32_t device;
  void* stream;
  const void* const* arguments;
  const std::uint64_t* counts;
};

/// Throws what it says, if it fails. The device is current.
void run_host_function(kerndock_host_function& function, const HostFrame& frame,
                       HostServices& services);

/// Calls the kind's `make`. Throws if that fails.
void* make_state(const kerndock_state_kind& kind);

}  // namespace kerndock::command
