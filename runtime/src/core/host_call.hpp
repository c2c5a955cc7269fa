#pragma once

#include "bind/call.hpp"
#include "kerndock/abi/host.h"
#include "registry/loaded_plugin.hpp"

namespace kerndock {

class StreamState;

/// Runs one of `plugin`'s host functions on a call that has been checked and prepared.
void call_host_function(kerndock_host_function& function, const bind::Call& call,
                        registry::LoadedPlugin& plugin, StreamState& stream);

}  // namespace kerndock
