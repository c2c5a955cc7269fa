#pragma once

// Whole messages through a socket, between a process and its child.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.hpp"

namespace kerndock {

/// Is called about every 50 ms of a wait, which ends if it returns false. It may throw.
using StillWanted = std::function<bool()>;

/// Returns false if the other end has gone. It raises no signal.
bool send_message(const Descriptor& socket, std::string_view message, const StillWanted& is_wanted);

/// Empty if the other end has gone. It allocates only for the bytes that come.
std::optional<std::string> receive_message(const Descriptor& socket, const StillWanted& is_wanted);

}  // namespace kerndock
