// The C API's fixed structs, as C++'s. The rules are those of command/abi_values.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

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

/// `name` is the list's, for a message about a null.
std::vector<std::string> to_strings(const char* const* texts, std::size_t count, const char* name);
std::vector<std::string> names_of(const std::vector<Kernel>& kernels);

}  // namespace kerndock::c
