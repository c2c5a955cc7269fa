#include "image/globals.hpp"

#include <algorithm>
#include <array>

#include "image/elf.hpp"
#include "image/ptx.hpp"
#include "kerndock/error.hpp"

namespace kerndock {
namespace {

/// Strings, the maths library's tables, our glue's records and libcu++'s empty objects are kept in
/// global memory too, and are never written.
bool is_constant(std::string_view name, std::uint64_t bytes) {
  constexpr std::array prefixes{"$str", "__unnamed_", "__cudart_", "kerndock_record_",
                                "kerndock_entry_"};
  return bytes == 0 ||
         std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.starts_with(prefix); }) ||
         (bytes == 1 && (name.find("4cuda") != std::string_view::npos ||
                         name.find("6thrust") != std::string_view::npos));
}

bool in_ptx(std::string_view source) {
  const std::vector<PtxVariable> variables = parse_ptx(source).variables;
  return std::any_of(variables.begin(), variables.end(), [](const PtxVariable& variable) {
    return variable.space == "global" && !is_constant(variable.name, variable.size);
  });
}

bool in_cubin(std::string_view bytes) {
  const Elf elf(bytes);
  const Elf64_Shdr* zeroed = elf.find(".nv.global");
  const Elf64_Shdr* initialised = elf.find(".nv.global.init");
  if (zeroed == nullptr && initialised == nullptr) return false;
  const std::vector<Elf::Symbol> symbols = elf.symbols();
  return std::any_of(symbols.begin(), symbols.end(), [&](const Elf::Symbol& symbol) {
    if (symbol.entry.st_shndx >= SHN_LORESERVE) return false;
    const Elf64_Shdr* section = &elf.section(symbol.entry.st_shndx);
    return (section == zeroed || section == initialised) &&
           !is_constant(symbol.name, symbol.entry.st_size);
  });
}

}  // namespace

bool has_writable_globals(const Image& image) {
  try {
    return image.kind == ImageKind::ptx ? in_ptx(image.data) : in_cubin(image.data);
  } catch (const Error&) {
    return true;
  }
}

}  // namespace kerndock
