#include "compile/gpu/prebuilt.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compile/compiled_kernel.hpp"
#include "compile/descriptor_check.hpp"
#include "compile/entry_check.hpp"
#include "compile/gpu/undefined.hpp"
#include "image/fatbin.hpp"
#include "image/target.hpp"
#include "schema/compiled.hpp"

namespace kerndock::compile {
namespace {

/// A schema that names no 8-bit float may give the image's any type, as it may any other class.
std::vector<Description> types_to_check(const CompiledKernel& kernel,
                                        const schema::Signature& signature) {
  std::vector<Description> types = kernel.types;
  for (const schema::Parameter& parameter : signature.parameters) {
    if (schema::is_fp8(parameter.type.element)) return types;
  }
  for (Description& item : types) {
    if (item.type() && schema::is_fp8(item.type()->element)) item.kind = 'v';
  }
  return types;
}

/// Throws, with the manifest's line, unless the schema fits `kernel`.
void check_kernel(const Unit& unit, const Entry& entry, const CompiledKernel& kernel) {
  if (!kernel.types.empty()) {
    check_entry(unit, entry,
                {true, static_cast<std::uint32_t>(kernel.types.size()),
                 types_to_check(kernel, *entry.signature)});
  }
  try {
    schema::check_parameter_places(*entry.signature, kernel.places);
  } catch (const schema::Disagreement& disagreement) {
    unit.refuse(entry, disagreement.what(), disagreement.line());
  }
}

std::vector<std::string> names_of(const std::vector<const CompiledKernel*>& kernels) {
  std::vector<std::string> names;
  names.reserve(kernels.size());
  for (const CompiledKernel* kernel : kernels) names.push_back(image::demangle(kernel->name));
  return names;
}

/// The kernel's name in the image, or nothing where it is missing and may be.
std::string find_kernel(const Unit& unit, const Entry& entry, const CompiledImage& image) {
  std::vector<const CompiledKernel*> named;
  std::vector<std::string> known;
  for (const CompiledKernel& kernel : image.kernels) {
    if (is_spelled(entry.spelling, kernel.name)) named.push_back(&kernel);
    known.push_back(split_spelling(kernel.name).name);
  }
  if (named.size() != 1 && entry.may_be_missing) return "";
  if (named.empty()) {
    unit.refuse(entry, text("{} has no kernel called {}{}", unit.source, entry.spelling,
                            did_you_mean(entry.spelling, known)));
  }
  std::vector<const CompiledKernel*> fitting;
  for (const CompiledKernel* kernel : named) {
    try {
      check_kernel(unit, entry, *kernel);
      fitting.push_back(kernel);
    } catch (const Error&) {
      if (named.size() == 1) throw;
    }
  }
  if (fitting.size() != 1) {
    unit.refuse(entry, text("the schema fits {} of these: {}", fitting.empty() ? "none" : "each",
                            join(names_of(fitting.empty() ? named : fitting), "; ")));
  }
  return fitting.front()->name;
}

std::string find_global(const Unit& unit, const Entry& entry, const CompiledImage& image) {
  for (const auto& [name, size] : image.variables) {
    if (!is_spelled(entry.spelling, name)) continue;
    if (size == entry.global->bytes()) return name;
    unit.refuse(entry, text("it has {} bytes in the schema, but {} in {}", entry.global->bytes(),
                            size, unit.source));
  }
  unit.refuse(entry, text("{} has no variable called {}", unit.source, entry.spelling));
}

void check_is_linked(const Unit& unit, const image::Image& image) {
  const std::vector<std::string> symbols = undefined_in(image);
  if (symbols.empty()) return;
  unit.refuse(unit.entries.front(),
              text("the {} of {} is not linked: it uses {}, which it doesn't define. Link it, by "
                   "nvcc -dlink -cubin, or list the .cu files in source.",
                   image.label(), unit.source, list_symbols(symbols)));
}

}  // namespace

std::vector<image::Image> read_prebuilt(const Unit& unit, std::string_view bytes,
                                        std::vector<Doubt>* doubts) {
  std::vector<image::Image> images =
      with_context(unit.source, [&] { return image::unpack_images(bytes, unit.name()); });
  for (image::Image& image : images) {
    if (!image.absent_because.empty()) continue;
    check_is_linked(unit, image);
    const CompiledImage compiled = read_compiled(image);
    for (const Entry& entry : unit.entries) {
      std::string name =
          (entry.global != nullptr ? find_global : find_kernel)(unit, entry, compiled);
      if (!name.empty()) {
        image.symbols.push_back({.name = entry.symbol, .device_name = std::move(name)});
      }
    }
    if (image.kind != image::ImageKind::ptx) continue;
    for (const Doubt& doubt : check_descriptors(unit, image.data, image.symbols)) {
      if (doubts != nullptr) doubts->push_back(doubt);
    }
  }
  return images;
}

const image::Image* ptx_to_translate(std::span<const image::Image> images) {
  const image::Image* best = image::best_for_cpu(images, image::ImageKind::ptx);
  return best != nullptr && best->absent_because.empty() ? best : nullptr;
}

}  // namespace kerndock::compile
