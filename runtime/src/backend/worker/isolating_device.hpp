#pragma once

// The third back end: a GPU or the CPU, with memory that workers share and queues that reach them.

#include <chrono>
#include <cstddef>
#include <memory>

#include "backend/device.hpp"
#include "base/log.hpp"

namespace kerndock::backend::worker {

struct Options {
  std::chrono::duration<double> timeout{};  ///< 0 is none.
  std::size_t spares = 0;
  bool exact_blame = true;
};

/// What it loads itself still runs in this process. `log` must last while any plugin is called.
std::unique_ptr<Device> with_workers(std::unique_ptr<Device> device, const Options& options,
                                     const Log& log);

}  // namespace kerndock::backend::worker
