#pragma once

#include "kerndock/abi/host.h"
#include "registry/loaded_plugin.hpp"
#include "schema/call.hpp"

namespace kerndock {

class StreamState;

/// Runs one of `plugin`'s host functions on a call that has been checked and prepared.
void call_host_function(kerndock_host_function& function, const Call& call, LoadedPlugin& plugin,
                        StreamState& stream);

}  // namespace kerndock
