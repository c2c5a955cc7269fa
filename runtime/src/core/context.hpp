#pragma once

#include <memory>

#include "backend/device.hpp"
#include "base/log.hpp"
#include "kerndock/config.hpp"
#include "registry/registry.hpp"

namespace kerndock {

/// What a runtime's streams and kernels share, and keep alive between them.
struct Context {
  explicit Context(const Config& config)
      : log(parse_log_level(config.log_level)),
        device(open_device(config.device, log)),
        registry(config, *device, log) {}

  const Log log;
  const std::unique_ptr<Device> device;
  Registry registry;
};

}  // namespace kerndock
