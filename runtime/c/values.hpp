// The C API's fixed structs, as C++'s. The rules are those of command/abi_values.

#pragma once

#include <cstddef>

#include "command/abi_values.hpp"
#include "kerndock/kerndock.h"
#include "kerndock/kerndock.hpp"

namespace kerndock::c {

using command::to_axes;
using command::to_host;
using command::to_layout;
using command::to_shape;
using command::to_type;

kerndock_type from_type(Type type);

/// `launch` may be null.
Launch to_launch(const kerndock_launch* launch);

command::AbiArguments to_arguments(const kerndock_argument* arguments, std::size_t count);

}  // namespace kerndock::c
