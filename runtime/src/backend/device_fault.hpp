#pragma once

// The error for a device on which a kernel has crashed.

#include <string>
#include <utility>

#include "kerndock/error.hpp"

namespace kerndock::backend {

class DeviceFault : public Error {
 public:
  DeviceFault(const std::string& message, std::string what_happened)
      : Error(Code::device_fault, message), cause(std::move(what_happened)) {}

  std::string cause;  ///< In the driver's words, for whoever knows better what to blame.
};

}  // namespace kerndock::backend
