#include "loaded.hpp"

#include <memory>
#include <utility>

#include "backend/plugin_library.hpp"
#include "core/internals.hpp"

namespace kerndock::tuner {
namespace {

class SentPlugin final : public registry::Plugin {
 public:
  SentPlugin(manifest::Manifest manifest, std::vector<image::Image> images)
      : Plugin(std::move(manifest), "the search"), images_(std::move(images)) {
    for (image::Image& image : images_) image.own(std::string(image.data));
  }

  std::vector<image::Image> images(std::span<const std::string> sources,
                                   const backend::DeviceInfo& /*device*/,
                                   const compile::Jit& /*jit*/) override {
    std::vector<image::Image> all;
    for (const image::Image& image : images_) {
      if (image.kind != image::ImageKind::unopened) {
        all.push_back(image);
        continue;
      }
      const InputFile library = InputFile::in_memory(image.data, image.source);
      for (image::Image& inner : backend::open_plugin_library(library)) {
        all.push_back(std::move(inner));
      }
    }
    return backend::images_from(all, sources);
  }

 private:
  std::vector<image::Image> images_;
};

}  // namespace

Config config_for(const tuning::Setup& setup) {
  Config config{.device = setup.device, .bundled_plugins = false, .log_level = "off"};
  config.installed_plugins = false;
  return config;
}

Loaded load(const tuning::Entrant& entrant, std::uint32_t number, const manifest::Space& space,
            const Stream& stream) {
  Configuration configuration{space.at(0), entrant.block};
  for (std::size_t i = 0; i < configuration.constants.size(); ++i) {
    configuration.constants[i].second = entrant.constants.at(i);
  }
  manifest::Manifest manifest = space.manifest_for(configuration);
  manifest.kernels.front().is_private = false;
  const std::shared_ptr<Context>& context = Internals::context_of(stream);
  registry::KernelEntry& kernel =
      context->registry.add(std::make_unique<SentPlugin>(std::move(manifest), entrant.images))
          .front()
          ->current();
  return {Internals::handle_for(kernel, context), &kernel, number};
}

}  // namespace kerndock::tuner
