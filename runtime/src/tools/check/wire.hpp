#pragma once

// How outcomes travel from a child process to its parent.

#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "tools/check/outcome.hpp"

namespace kerndock::tools::check {

void send(const Outcome& outcome, const Descriptor& parent);

/// The outcomes that were sent whole.
std::vector<Outcome> receive(std::string_view bytes);

}  // namespace kerndock::tools::check
