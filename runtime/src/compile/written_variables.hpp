#pragma once

// Finding the variables through which a file's kernels could pass data to each other.

#include <optional>
#include <string>
#include <string_view>

namespace kerndock::compile {

/// The name of a variable in the PTX's global memory, unless `source` declares each of them
/// `const`. NVRTC puts every constant there, and PTX doesn't tell those apart.
std::optional<std::string> find_written_variable(std::string_view ptx, std::string_view source);

/// The same where there is no PTX, going by the declarations that can be seen in the source.
std::optional<std::string> find_device_variable(std::string_view source);

}  // namespace kerndock::compile
