#pragma once

// The CPU back end: all the cores that the process may use, with an H100's launch limits. Its
// queues do each piece of work before they return.

#include "backend/cpu/watcher.hpp"
#include "backend/device.hpp"

namespace kerndock::backend {

extern const Backend cpu_backend;

/// Has `watcher` watch every later launch on one of its queues.
void watch(Queue& queue, Watcher& watcher);

}  // namespace kerndock::backend
