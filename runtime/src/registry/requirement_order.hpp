#pragma once

// The order in which plugins can be linked.

#include "registry/discovery.hpp"

namespace kerndock::registry {

/// Puts each plugin after those that it requires, and otherwise keeps their order. Those whose
/// requirements are circular become problems.
void order_by_requirements(Discovered& found, const Log& log);

}  // namespace kerndock::registry
