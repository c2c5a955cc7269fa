#pragma once

// The reader and the checker of a kernel's steps, as the fuzzers call them, and their seeds.

#include <string>
#include <string_view>
#include <vector>

namespace kerndock::test {

/// One to a line.
void read_steps(std::string_view bytes);
std::vector<std::string> step_seeds();

}  // namespace kerndock::test
