#pragma once

#include <memory>

#include "backend/cpu/watcher.hpp"
#include "backend/device.hpp"

namespace kerndock::backend {

/// All the cores that the process may use, with an H100's launch limits. Its queues do each piece
/// of work before they return.
std::unique_ptr<Device> open_cpu_device();

/// Has `watcher` watch every later launch on one of that device's queues.
void watch(Queue& queue, Watcher& watcher);

}  // namespace kerndock::backend
