#include "registry/source_loader.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "compile/gpu/prebuilt.hpp"
#include "image/pack.hpp"
#include "registry/built_plugin.hpp"

namespace kerndock::registry {
namespace {

std::vector<image::Image> load_unit(const compile::Unit& unit, SourceLoader& loader) {
  const compile::Sources& files = loader.files;
  const bool for_gpu = loader.device.can.runs_gpu_code;
  const auto noted = [&](compile::JitProduct product) {
    loader.inputs[{unit.name(), loader.device.arch}] = std::move(product.inputs);
    return std::move(product.bytes);
  };
  const auto load = [&](compile::JitProduct library) {
    return load_library(
        InputFile::in_memory(noted(std::move(library)), unit.manifest->name + ".so"),
        loader.is_isolated);
  };
  for (const std::string& file : unit.files()) {
    if (!files.has_file(file)) unit.check_source_is_in(files.folder());
  }
  if (unit.kind == manifest::SourceKind::host) return load(loader.jit.host_library(unit, files));
  if (!for_gpu && unit.manifest->build.cpu == false) {
    return {{image::ImageKind::cpu, unit.name(), "", {}, "its manifest has cpu = false"}};
  }
  if (is_prebuilt(unit.kind)) {
    std::vector<image::Image> images = compile::read_prebuilt(unit, files.read(unit.source));
    const image::Image* ptx = for_gpu ? nullptr : compile::ptx_to_translate(images);
    return ptx != nullptr ? load(loader.jit.cpu_library(unit, files, ptx)) : images;
  }
  if (!for_gpu) return load(loader.jit.cpu_library(unit, files));
  return image::read_packed_images(
      noted(loader.jit.gpu_images(unit, files, target_of(loader.device))));
}

}  // namespace

compile::JitTarget target_of(const backend::DeviceInfo& device) {
  compile::JitTarget target;
  if (device.can.runs_gpu_code) target.gpu = image::Target{device.arch};
  if (device.driver_major != 0) target.driver_major = device.driver_major;
  return target;
}

compile::Includes reach_of(const compile::Sources& files, const std::string& source,
                           const manifest::BuildSettings& build,
                           std::span<const std::string> linked) try {
  return compile::find_includes(files, manifest::file_of(source), build, linked);
} catch (const Error&) {
  return {};
}

std::vector<image::Image> SourceLoader::load(const manifest::Manifest& manifest,
                                             std::span<const std::string> sources) try {
  std::vector<image::Image> images;
  for (const compile::Unit& unit : compile::units_of(manifest)) {
    if (std::find(sources.begin(), sources.end(), unit.name()) == sources.end()) continue;
    for (image::Image& image : load_unit(unit, *this)) images.push_back(std::move(image));
  }
  return images;
} catch (const Error& error) {
  fail(error.code(), "{}", files.without_copy(error.what()));
}

}  // namespace kerndock::registry
