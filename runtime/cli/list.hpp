#pragma once

// Plugins and kernels as `list`, `inspect` and `run KERNEL --help` show them to people.

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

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

void print(const std::vector<PluginInfo>& plugins, std::ostream& out);

/// Only the kernels that claim `interface`, and their plugins.
std::vector<PluginInfo> keep_claims(std::vector<PluginInfo> plugins, const std::string& interface);

}  // namespace kerndock::cli
