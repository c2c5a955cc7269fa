#pragma once

// Plugins and kernels as `list`, `inspect` and `run KERNEL --help` show them to people.

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "kerndock/config.hpp"
#include "kerndock/plugin_info.hpp"

namespace kerndock::cli {

enum class Detail : std::uint8_t {
  brief,  ///< Only the first line of each doc.
  whole,
};

/// What comes before its kernels.
void print_heading(const PluginInfo& plugin, Detail detail, std::ostream& out);
void print_kernel(const KernelInfo& kernel, Detail detail, std::ostream& out,
                  bool is_private = false);
void print_globals(const PluginInfo& plugin, std::ostream& out);

/// A list is how one finds out what a wrong pipeline should have called, so it does without them.
struct Listing {
  explicit Listing(Config config);

  [[nodiscard]] bool failed() const { return !warnings.empty(); }

  std::vector<PluginInfo> plugins;
  std::vector<std::string> warnings;
};

void print(const Listing& listing, std::ostream& out);

/// Only the kernels that claim `interface`, and their plugins.
std::vector<PluginInfo> keep_claims(std::vector<PluginInfo> plugins, const std::string& interface);

}  // namespace kerndock::cli
