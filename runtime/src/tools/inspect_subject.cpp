#include "tools/inspect_subject.hpp"

#include <algorithm>
#include <set>

#include "backend/backends.hpp"
#include "base/fail.hpp"
#include "base/file.hpp"
#include "core/context.hpp"
#include "image/fatbin.hpp"
#include "image/plugin_tables.hpp"
#include "registry/source_plugin.hpp"

namespace kerndock::tools {
namespace {

Subject read_subject_file(const std::string& path) {
  const std::string bytes = read_file(path);
  return with_context(path, [&]() -> Subject {
    if (!image::Elf::is_elf(bytes) || image::Elf(bytes).header().e_machine == EM_CUDA) {
      return {path, std::nullopt, image::unpack_images(bytes, fs::path(path).filename())};
    }
    const image::Elf elf(bytes);
    if (image::read_manifest_section(elf)) {
      image::PluginTables tables = image::read_tables_from_file(bytes);
      Subject subject{path, manifest::parse_manifest(tables.manifest, "its manifest"),
                      std::move(tables.images)};
      const std::string tuning =
          image::read_text_section(elf, image::tuning_section, config::max_tuning_bytes);
      for (config::TunedEntry& entry : config::parse_tuning(tuning, "its built-in tuning")) {
        subject.tuned.push_back({std::move(entry), ""});
      }
      return subject;
    }
    const Elf64_Shdr* fatbins = elf.find(".nv_fatbin");
    if (fatbins == nullptr) fail(Code::bad_plugin, "it is not a plugin, and holds no CUDA code");
    return {path, std::nullopt,
            image::unpack_images(elf.contents(*fatbins), fs::path(path).filename())};
  });
}

/// What can't be compiled for one device is absent, as long as it can for the other.
std::vector<image::Image> images_on_cpu(const registry::LoadedPlugin& loaded,
                                        const std::string& source, const backend::DeviceInfo& cpu) {
  std::vector<image::Image> images;
  std::vector<Error> refusals;
  for (const backend::DeviceInfo& device : {backend::device_for("sm_90"), cpu}) {
    const bool is_gpu = device.can.runs_gpu_code;
    try {
      for (image::Image& image : loaded.images({&source, 1}, device)) {
        if (image.is_for_gpu() == is_gpu) images.push_back(std::move(image));
      }
    } catch (const Error& error) {
      if (error.code() != Code::build_failed) throw;
      refusals.push_back(error);
      images.push_back(
          {is_gpu ? image::ImageKind::cubin : image::ImageKind::cpu, source, "", {}, error.what()});
    }
  }
  if (!refusals.empty() && std::none_of(images.begin(), images.end(),
                                        [](const image::Image& each) { return each.has_code(); })) {
    throw Error(refusals.front());
  }
  return images;
}

/// A source plugin is compiled: for the GPU at hand, or else for sm_90 and the CPU. With `only`,
/// just that kernel's files are.
Subject read_plugin(const registry::LoadedPlugin& loaded, const Context& context,
                    const schema::KernelSchema* only = nullptr) {
  const registry::Plugin& plugin = loaded.plugin();
  if (plugin.manifest().is_of_deployment) return {plugin.location(), plugin.manifest(), {}};
  if (is_file(plugin.location())) return read_subject_file(plugin.location());
  const backend::DeviceInfo& device = context.device().info();
  Subject subject{plugin.location(), plugin.manifest(), {}};
  for (const compile::Unit& unit : compile::units_of(plugin.manifest())) {
    const bool is_wanted = only == nullptr || std::ranges::count(only->sources, unit.name()) != 0;
    if (!is_wanted || unit.kind == manifest::SourceKind::host) continue;
    for (image::Image& image : device.can.runs_gpu_code
                                   ? loaded.images({&unit.name(), 1}, device)
                                   : images_on_cpu(loaded, unit.name(), device)) {
      subject.images.push_back(std::move(image));
    }
  }
  return subject;
}

Subject with_tuning(Subject subject, const registry::LoadedPlugin& plugin) {
  subject.tuned = list_tuned(plugin);
  return subject;
}

void keep_only(const schema::KernelSchema& kernel, Subject& subject) {
  std::set<std::string> symbols;
  for (const schema::Signature& signature : kernel.signatures) {
    for (const schema::Variant& variant : signature.variants) symbols.insert(variant.symbol);
  }
  std::erase_if(subject.images, [&](const image::Image& image) {
    const auto has_it = [&](const image::Symbol& symbol) { return symbols.contains(symbol.name); };
    return std::ranges::count(kernel.sources, image.source) == 0 &&
           std::ranges::none_of(image.symbols, has_it);
  });
  std::erase_if(subject.tuned,
                [&](const TunedStatus& each) { return each.entry.kernel != kernel.full_name; });
  for (image::Image& image : subject.images) {
    std::erase_if(image.symbols,
                  [&](const image::Symbol& symbol) { return !symbols.contains(symbol.name); });
  }
  subject.manifest->kernels = {kernel};
  subject.manifest->globals.clear();
  subject.is_one_kernel = true;
}

}  // namespace

Subject find_subject(Config config, const std::string& name_or_path) {
  config.isolate.clear();  // The images are wanted here.
  if (is_file(fs::path(name_or_path) / manifest::manifest_file_name)) {
    const Context context(config);
    const auto plugin = context.registry.take_on(registry::read_source_plugin(name_or_path),
                                                 registry::Standing::own);
    return with_tuning(read_plugin(*plugin, context), *plugin);
  }
  const bool looks_like_path = name_or_path.find('/') != std::string::npos ||
                               name_or_path.ends_with(".so") || manifest::source_kind(name_or_path);
  if (looks_like_path || is_file(name_or_path)) return read_subject_file(name_or_path);

  const Context context(config);
  const registry::KernelEntry& kernel = *context.registry.kernels_called(name_or_path).front();
  if (name_or_path != kernel.schema.name && name_or_path != kernel.schema.full_name) {
    return with_tuning(read_plugin(kernel.plugin, context), kernel.plugin);
  }
  Subject subject = with_tuning(read_plugin(kernel.plugin, context, &kernel.schema), kernel.plugin);
  keep_only(kernel.schema, subject);
  return subject;
}

}  // namespace kerndock::tools
