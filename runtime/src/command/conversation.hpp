#pragma once

// Having a worker run a host function, and doing here what that asks for.

#include <functional>
#include <memory>
#include <span>

#include "command/host_abi.hpp"
#include "command/kernel_call.hpp"

namespace kerndock::command {

/// Services that can also keep any object as a host function's state.
class ObjectKeeper : public HostServices {
 public:
  virtual void* object(std::string_view name, bool survives,
                       const std::function<std::shared_ptr<void>()>& make) = 0;
};

/// As `run_host_function`, for the function of `call`, which is isolated.
void converse(KernelCall& call, std::span<const std::uint64_t> counts, backend::Queue& queue,
              ObjectKeeper& services);

}  // namespace kerndock::command
