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

// Where a plugin's file has its root's `sources` and `tuning`.
inline constexpr std::string_view sources_section = ".kerndock.sources";
inline constexpr std::string_view tuning_section = ".kerndock.tuning";

/// The text in one of those. Empty if there is none. Throws if it has more than `limit` bytes.
std::string read_text_section(const Elf& library, std::string_view name, std::size_t limit);

/// The same two from a plugin in memory.
struct PluginNotes {
  std::string_view sources;
  std::string_view tuning;
};
PluginNotes read_notes(const kerndock_plugin& plugin);

/// The tables of a plugin in memory, which `owner` keeps there.
PluginTables read_tables(const kerndock_plugin& plugin, const std::shared_ptr<const void>& owner);

/// The tables from a plugin's file, with none of its code run. The symbols have no functions.
PluginTables read_tables_from_file(std::string_view library);

}  // namespace kerndock::image
