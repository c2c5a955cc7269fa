#pragma once

// The files of a new plugin's project, with names that CMake and pip will take.

#include <map>
#include <string>

#include "base/file.hpp"

namespace kerndock::tools {

inline constexpr const char* pyproject_file_name = "pyproject.toml";

/// The SDK's template, filled in for the plugin of that name.
std::map<fs::path, std::string> fill_template(const std::string& plugin);

}  // namespace kerndock::tools
