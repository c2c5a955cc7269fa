#include "image/plugin_tables.hpp"

#include <algorithm>
#include <utility>

#include "base/toml.hpp"
#include "image/bytes.hpp"

namespace kerndock::image {
namespace {

constexpr std::string_view version_line = "# kerndock-abi ";

void check_version(std::int64_t version) {
  if (version > KERNDOCK_ABI_VERSION) {
    fail(Code::bad_plugin,
         "it needs plugin ABI version {}, but this runtime has version {}; upgrade Kerndock",
         version, KERNDOCK_ABI_VERSION);
  }
}

std::string without_version_line(std::string_view manifest) {
  if (!manifest.starts_with(version_line)) return std::string(manifest);
  const std::size_t end = std::min(manifest.find('\n'), manifest.size() - 1);
  const auto version = parse_integer(trim(manifest.substr(0, end).substr(version_line.size() - 1)));
  check_version(version.value_or(0));
  return std::string(manifest.substr(end + 1));
}

CpuOutline outline_of(const kerndock_cpu_outline& stated) {
  const auto axes_of = [](std::span<const std::uint32_t, 3> axes) {
    if (*std::max_element(axes.begin(), axes.end()) > LaunchRules::largest_axis) {
      fail(Code::bad_plugin, "its tables give a block or a cluster too large a size");
    }
    const LaunchRules::Axes all{axes[0], axes[1], axes[2]};
    return LaunchRules::product(all) != 0 ? std::optional(all) : std::nullopt;
  };
  CpuOutline outline{
      stated.static_shared_bytes,
      {axes_of(stated.block), axes_of(stated.largest_block), axes_of(stated.cluster)}};
  if (stated.largest_cluster != 0) outline.rules.largest_cluster = stated.largest_cluster;
  outline.rules.needs_cluster = stated.needs_cluster != 0;
  return outline;
}

/// Follows the tables' pointers: as addresses, or as offsets into a relocated copy of the file.
class TableReader {
 public:
  TableReader(std::optional<std::string_view> file, std::shared_ptr<const void> owner)
      : file_(file), allowance_(file.value_or("").size()), owner_(std::move(owner)) {}

  PluginTables plugin(const kerndock_plugin* address) const {
    const kerndock_plugin plugin = sized(address);
    check_version(plugin.abi_version);
    PluginTables tables{without_version_line(string(plugin.manifest)), {}};
    for (const kerndock_image* item : list(plugin.images, plugin.image_count)) {
      const kerndock_image entry = sized(item);
      if (entry.kind >= KERNDOCK_IMAGE_CUBIN && entry.kind <= KERNDOCK_IMAGE_HOST) {
        tables.images.push_back(image(entry));
      }
    }
    return tables;
  }

 private:
  [[nodiscard]] Image image(const kerndock_image& entry) const {
    Image image{.kind = static_cast<ImageKind>(entry.kind),
                .source = string(entry.source),
                .target = string(entry.target),
                .data = bytes(entry.data, entry.data_size),
                .absent_because = string(entry.absent_because),
                .owner = owner_};
    if (image.kind == ImageKind::ptx) image.data = image.data.substr(0, image.data.find('\0'));
    if (entry.assembled_with != nullptr) image.assembled_with = string(entry.assembled_with);
    for (const kerndock_symbol* item : list(entry.symbols, entry.symbol_count)) {
      image.symbols.push_back(symbol(sized(item)));
    }
    return image;
  }

  [[nodiscard]] Symbol symbol(const kerndock_symbol& entry) const {
    Symbol symbol{.name = string(entry.name), .device_name = string(entry.device_name)};
    if (entry.parameter_sizes != nullptr || symbol.device_name.empty()) {
      symbol.parameter_sizes = list(entry.parameter_sizes, entry.parameter_count);
    }
    if (entry.target_alignments != nullptr) {
      symbol.target_alignments = list(entry.target_alignments, entry.parameter_count);
    }
    if (entry.cpu_outline != nullptr) symbol.cpu_outline = outline_of(sized(entry.cpu_outline));
    symbol.absent_because = string(entry.absent_because);
    symbol.from_source_because = string(entry.from_source_because);
    if (!file_) {
      symbol.cpu_kernel = entry.cpu_kernel;
      symbol.cpu_global = entry.cpu_global;
      symbol.host_function = entry.host_function;
    }
    return symbol;
  }

  [[nodiscard]] std::string_view bytes(const void* address, std::uint64_t count) const {
    if (count == 0) return {};
    if (address == nullptr) fail(Code::bad_plugin, "its tables have a null where data should be");
    if (!file_) return {static_cast<const char*>(address), count};
    return spent(part_of(*file_, reinterpret_cast<std::uintptr_t>(address), count, "a table"));
  }

  [[nodiscard]] std::string string(const char* address) const {
    if (address == nullptr) return "";
    if (!file_) return address;
    return std::string(
        spent(string_at(*file_, reinterpret_cast<std::uintptr_t>(address), "a string")));
  }

  std::string_view spent(std::string_view part) const {
    allowance_.spend(part.size());
    return part;
  }

  template <class T>
  std::vector<T> list(const T* address, std::uint32_t count) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some lists do hold pointers
    const std::string_view items = bytes(address, count * sizeof(T));
    std::vector<T> copy(count);
    std::copy(items.begin(), items.end(), reinterpret_cast<char*>(copy.data()));
    return copy;
  }

  /// A struct that starts with its size. The fields that it is too old to have are zero.
  template <class T>
  T sized(const T* address) const {
    const auto size = value_at<std::uint32_t>(bytes(address, sizeof(std::uint32_t)), 0, "a size");
    const std::string_view known = bytes(address, std::min<std::size_t>(size, sizeof(T)));
    T copy{};
    std::copy(known.begin(), known.end(), reinterpret_cast<char*>(&copy));
    return copy;
  }

  std::optional<std::string_view> file_;
  mutable Allowance allowance_;
  std::shared_ptr<const void> owner_;
};

/// The library's data as it would lie in memory at address 0.
std::string load_at_zero(const Elf& library, std::size_t file_size) {
  constexpr std::uint64_t most_padding = std::uint64_t{16} << 20;
  std::string memory;
  for (const Elf64_Shdr& section : library.sections()) {
    if ((section.sh_flags & SHF_ALLOC) == 0 || section.sh_type != SHT_PROGBITS) continue;
    const std::string contents = library.contents(section);
    check_within(file_size + most_padding, section.sh_addr, contents.size(), "a section's address");
    memory.resize(std::max(memory.size(), section.sh_addr + contents.size()));
    memory.replace(section.sh_addr, contents.size(), contents);
  }
  // A pointer within the library is a relocation with no symbol. Packed ones are in place already.
  const Elf64_Shdr* section = library.find(".rela.dyn");
  const std::string relocations = section != nullptr ? library.contents(*section) : "";
  for (std::size_t at = 0; at < relocations.size(); at += sizeof(Elf64_Rela)) {
    const auto relocation = value_at<Elf64_Rela>(relocations, at, "a relocation");
    const bool in_data = memory.size() >= 8 && relocation.r_offset <= memory.size() - 8;
    if (ELF64_R_SYM(relocation.r_info) == 0 && in_data) {
      std::memcpy(&memory[relocation.r_offset], &relocation.r_addend, 8);
    }
  }
  return memory;
}

}  // namespace

std::optional<std::string> read_manifest_section(const Elf& library) {
  const Elf64_Shdr* section = library.find(".kerndock");
  if (section == nullptr) return std::nullopt;
  constexpr std::size_t room_for_version = 4096;
  if (section->sh_size > max_toml_bytes + room_for_version) {
    fail(Code::bad_plugin, "its manifest is larger than the limit of {} bytes", max_toml_bytes);
  }
  return without_version_line(string_at(library.contents(*section), 0, "the manifest"));
}

std::string read_manifest(const kerndock_plugin& plugin) {
  check_version(plugin.abi_version);
  return without_version_line(plugin.manifest != nullptr ? plugin.manifest : "");
}

std::string read_text_section(const Elf& library, std::string_view name, std::size_t limit) {
  const Elf64_Shdr* section = library.find(name);
  if (section == nullptr) return "";
  if (section->sh_size > limit + 1) {
    fail(Code::bad_plugin, "its {} is larger than the limit of {} bytes", name, limit);
  }
  return std::string(string_at(library.contents(*section), 0, name));
}

PluginNotes read_notes(const kerndock_plugin& plugin) {
  if (plugin.size < offsetof(kerndock_plugin, tuning) + sizeof plugin.tuning) return {};
  return {plugin.sources != nullptr ? plugin.sources : "",
          plugin.tuning != nullptr ? plugin.tuning : ""};
}

PluginTables read_tables(const kerndock_plugin& plugin, const std::shared_ptr<const void>& owner) {
  return TableReader(std::nullopt, owner).plugin(&plugin);
}

PluginTables read_tables_from_file(std::string_view library) {
  const Elf elf(library);
  const Elf64_Shdr* root = elf.find(".kerndock.root");
  if (root == nullptr) fail(Code::bad_plugin, "it has no .kerndock.root section");
  const auto memory = std::make_shared<const std::string>(load_at_zero(elf, library.size()));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the reader turns it back into an offset
  const auto* address = reinterpret_cast<const kerndock_plugin*>(root->sh_addr);
  return TableReader(*memory, memory).plugin(address);
}

}  // namespace kerndock::image
