#pragma once

// Facts about this process and this machine.

#include <cstddef>
#include <optional>
#include <string>

namespace kerndock {

/// An environment variable. One that is empty counts as not set.
std::optional<std::string> environment(const char* name);

/// How many cores this process may run on.
std::size_t core_count();

/// Changes in a forked child.
int process_id();

/// Has `handler` run in every child that this process forks from now on.
void on_fork(void (*handler)());

}  // namespace kerndock
