#include "image/survey.hpp"

#include <algorithm>
#include <array>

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
  return bytes == 0 ||
         std::any_of(prefixes.begin(), prefixes.end(),
                     [&](const char* prefix) { return name.starts_with(prefix); }) ||
         (bytes == 1 && (name.find("4cuda") != std::string_view::npos ||
                         name.find("6thrust") != std::string_view::npos));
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
