#pragma once

// The blocks that a deployment gives kernels.

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/device.hpp"
#include "base/log.hpp"
#include "kerndock/config.hpp"
#include "schema/schema.hpp"

namespace kerndock::registry {

/// By full name, so that they follow whichever plugin has it.
using Overrides = std::multimap<std::string, KernelOverride>;

/// Throws unless the kernel can take that block, as far as can be known before there is a call.
void check_override(const KernelOverride& tuning, const schema::KernelSchema& kernel);

/// Those that are for `kernel`. It warns of any that it can't take, and passes over them.
std::vector<KernelOverride> overrides_for(const schema::KernelSchema& kernel, const Overrides& all,
                                          const Log& log);

/// `launch`, with the block that a kernel's `overrides` give for the device, unless it has one.
Launch tuned(Launch launch, std::span<const KernelOverride> overrides,
             const backend::DeviceInfo& device);

}  // namespace kerndock::registry
