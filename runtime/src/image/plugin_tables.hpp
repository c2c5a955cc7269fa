#pragma once

// Reading the ABI's structs, from a loaded plugin or from its file.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/elf.hpp"
#include "image/image.hpp"

namespace kerndock::image {

struct PluginTables {
  std::string manifest;
  std::vector<Image> images;
};

/// The manifest's text from a plugin's file, if it is one. Throws if it needs a later runtime.
std::optional<std::string> read_manifest_section(const Elf& library);

/// The manifest's text from a plugin in memory. Throws if it needs a later runtime.
std::string read_manifest(const kerndock_plugin& plugin);

/// The tables of a plugin in memory, which `owner` keeps there.
PluginTables read_tables(const kerndock_plugin& plugin, const std::shared_ptr<const void>& owner);

/// The tables from a plugin's file, with none of its code run. The symbols have no functions.
PluginTables read_tables_from_file(std::string_view library);

}  // namespace kerndock::image
