#include "image/survey.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "image/elf.hpp"
#include "image/ptx_outline.hpp"
#include "kerndock/error.hpp"
#include "ptx/parse.hpp"

namespace kerndock::image {
namespace {

Survey survey_ptx(std::string_view source) {
  const ptx::Module module = ptx::parse_declarations(source);
  const std::vector<const ptx::Variable*> variables = module.variables();
  Survey found{std::any_of(variables.begin(), variables.end(), [](const ptx::Variable* variable) {
    return variable->space == ptx::Space::global &&
           !is_never_written(variable->name, variable->size());
  })};
  for (const ptx::Function* kernel : module.kernels()) {
    found.kernels[kernel->name] = {kernel->parameters.size(), rules_of(*kernel)};
  }
  return found;
}

bool cubin_has_writable_globals(std::string_view bytes) {
  const Elf elf(bytes);
  const Elf64_Shdr* zeroed = elf.find(".nv.global");
  const Elf64_Shdr* initialised = elf.find(".nv.global.init");
  if (zeroed == nullptr && initialised == nullptr) return false;
  const std::vector<Elf::Symbol> symbols = elf.symbols();
  return std::any_of(symbols.begin(), symbols.end(), [&](const Elf::Symbol& symbol) {
    if (symbol.entry.st_shndx >= SHN_LORESERVE) return false;
    const Elf64_Shdr* section = &elf.section(symbol.entry.st_shndx);
    return (section == zeroed || section == initialised) &&
           !is_never_written(symbol.name, symbol.entry.st_size);
  });
}

/// A mangled name, from its outermost namespace on. nvcc puts a static one in a namespace for its
/// file, which may be spelled with a kernel's name.
std::string_view from_outermost_namespace(std::string_view name) {
  const std::size_t file = name.find("_INTERNAL_");
  if (file == std::string_view::npos) return name.starts_with("_ZN") ? name.substr(3) : "";
  const std::string_view before = name.substr(0, file);
  const std::size_t length =
      parse_count(before.substr(before.find_last_not_of("0123456789") + 1)).value_or(0);
  return name.substr(std::min(file + length, name.size()));
}

bool starts_with_one(std::string_view name, std::span<const char* const> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
}

/// Thrust's own are static, or in a namespace for its version.
bool is_a_librarys(std::string_view name) {
  const std::string_view path = from_outermost_namespace(name);
  if (path.starts_with("6thrust")) {
    return !name.starts_with("_ZN6thrust") || path.find("THRUST_") != std::string_view::npos;
  }
  return starts_with_one(path, std::array{"4cuda3std", "4cuda3ptx", "4cuda3__4"});
}

}  // namespace

// Strings, the maths library's tables, our glue's records and libcu++'s empty objects are kept in
// global memory too, and are never written.
bool is_never_written(std::string_view name, std::uint64_t bytes) {
  constexpr std::array prefixes{"$str",
                                "__unnamed_",
                                "__cudart_",
                                "kerndock_record_",
                                "kerndock_entry_",
                                "_ZN13kerndock_glue"};
  return bytes == 0 || starts_with_one(name, prefixes) || (bytes == 1 && is_a_librarys(name));
}

Survey survey(const Image& image) {
  try {
    if (image.kind == ImageKind::ptx) return survey_ptx(image.data);
    return {cubin_has_writable_globals(image.data), outline_cubin(image.data)};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace kerndock::image
