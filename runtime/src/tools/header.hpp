#pragma once

// `kerndock header`: a C++ header through which the compiler checks a plugin's calls.

#include <functional>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "kerndock/config.hpp"

namespace kerndock::tools {

struct HeaderOptions {
  /// A library, a source plugin's folder or manifest, or the name of a plugin that is on offer.
  std::string plugin;
  fs::path output;
  /// Such as `vendor::grade`. Empty for the plugin's name.
  std::string cpp_namespace;
};

struct HeaderReport {
  fs::path file;
  std::string plugin;
  std::string cpp_namespace;
  std::vector<std::string> kernels{};
};

/// It runs no plugin's code, and no compiler. It asks for the `config` only to look up a name.
HeaderReport write_header(const std::function<Config()>& config, const HeaderOptions& options);

}  // namespace kerndock::tools
