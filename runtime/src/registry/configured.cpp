// The part of a loaded plugin that has its kernels in other configurations than their defaults.

#include <algorithm>

#include "base/fail.hpp"
#include "registry/built_plugin.hpp"
#include "registry/loaded_plugin.hpp"
#include "registry/source_loader.hpp"
#include "registry/tuned_code.hpp"

namespace kerndock::registry {

KernelEntry& LoadedPlugin::adopt(manifest::Manifest configured) {
  std::string sum = code_sum(*plugin_, configured.kernels.front());
  const std::lock_guard lock(sources_mutex_);
  return configured_.try_emplace(std::move(sum), *this, std::move(configured)).first->second.entry;
}

bool LoadedPlugin::has_own_code(const schema::KernelSchema& configured) const {
  return configured.sources != plugin_->manifest().find(configured.name)->sources;
}

bool LoadedPlugin::is_built_in(const schema::KernelSchema& configured,
                               const std::string& arch) const {
  const schema::Choice& choice = configured.choice.value();
  return std::ranges::any_of(plugin_->built_in_tuning(), [&](const config::TunedEntry& entry) {
    return entry.arch == arch && entry.choice.function == choice.function &&
           entry.choice.configuration.constants == choice.configuration.constants;
  });
}

std::unique_ptr<compile::Sources> LoadedPlugin::sources_to_compile(
    const schema::KernelSchema& kernel) const {
  if (!jit_.is_enabled()) {
    fail(Code::unsupported, "other constants would have to be compiled, and jit.enabled is false");
  }
  std::unique_ptr<compile::Sources> files = plugin_->sources();
  const std::string file = manifest::file_of(kernel.sources.front());
  if (plugin_->needs_compiling() || (files && files->has_file(file))) return files;
  fail(Code::unsupported,
       "other constants would have to be compiled, and the plugin was built "
       "without {}",
       file);
}

void LoadedPlugin::check_has_code_of(const schema::KernelSchema& configured,
                                     const std::string& arch) const {
  if (!has_own_code(configured) || is_built_in(configured, arch)) return;
  std::ignore = sources_to_compile(configured);
}

std::string LoadedPlugin::source_text(const schema::KernelSchema& kernel) const {
  const std::unique_ptr<compile::Sources> files = sources_to_compile(kernel);
  const manifest::Manifest& manifest = plugin_->manifest();
  const std::string source = manifest::file_of(kernel.sources.front());
  return compile::text_of(*files,
                          reach_of(*files, source, manifest.build, manifest.linked.after(source))) +
         join(manifest.build.defines, ";\n");
}

std::vector<image::Image> LoadedPlugin::images_of(const schema::KernelSchema& kernel,
                                                  const backend::DeviceInfo& device) const {
  if (!kernel.choice || !has_own_code(kernel) || is_built_in(kernel, device.target())) {
    return images(kernel.sources, device);
  }
  check_is_not_revoked();
  std::unique_lock lock(sources_mutex_);
  const auto& [sum, configured] = *std::ranges::find(
      configured_, &kernel, [](const auto& each) { return &each.second.entry.schema; });
  lock.unlock();
  std::vector<image::Image> compiled =
      SourceLoader{*sources_to_compile(kernel), device, jit_, plugin_->is_isolated()}.load(
          configured.manifest, kernel.sources);
  if (code_sum(*plugin_, kernel) != sum) fail(Code::bad_plugin, "its files have changed");
  return compiled;
}

std::vector<image::Image> LoadedPlugin::unopened_images(const manifest::Manifest& configured,
                                                        const backend::DeviceInfo& device) const {
  check_is_not_revoked();
  const schema::KernelSchema& kernel = configured.kernels.front();
  if (!has_own_code(kernel) && !plugin_->needs_compiling()) {
    if (const std::optional<InputFile> library = plugin_->library()) {
      return load_library(*library, true);
    }
    if (device.can.runs_gpu_code) return images(kernel.sources, device);
  }
  return compile_unopened(configured, device);
}

std::vector<image::Image> LoadedPlugin::compile_unopened(const manifest::Manifest& configured,
                                                         const backend::DeviceInfo& device) const {
  const schema::KernelSchema& kernel = configured.kernels.front();
  return SourceLoader{*sources_to_compile(kernel), device, jit_, true}.load(
      has_own_code(kernel) ? configured : plugin_->manifest(), kernel.sources);
}

}  // namespace kerndock::registry
