#include "holdings.hpp"

#include "backend/plugin_library.hpp"

namespace kerndock::worker {
namespace {

using Images = std::vector<image::Image>;

const image::Symbol& symbol_of(const Holdings::Module& module, const std::string& name) {
  if (const image::Symbol* symbol = module.image.find(name)) return *symbol;
  fail(Code::bad_plugin, "its {} no longer lists {}", module.image.label(), name);
}

}  // namespace

void Holdings::open(const request::OpenLibrary& library) {
  const InputFile copy = InputFile::in_memory(library.bytes, std::string(library.path));
  keep(library.id, std::make_shared<Images>(backend::open_plugin_library(copy)));
}

news::Loaded Holdings::load(const request::LoadModule& module) {
  Images images = module.images;
  for (image::Image& image : images) image.own(std::string(image.data));
  for (const Id library : module.libraries) {
    for (image::Image& image : backend::images_from(*get<Images>(library), module.sources)) {
      images.push_back(std::move(image));
    }
  }
  const auto loaded = std::make_shared<Module>();
  if (!module.is_host_code) loaded->on_device = device_.load(images);
  loaded->image = loaded->on_device ? loaded->on_device->image() : backend::host_image_of(images);
  keep(module.id, loaded);
  news::Loaded answer{loaded->image,
                      loaded->on_device && loaded->on_device->has_writable_globals()};
  answer.image.data = {};
  return answer;
}

news::Found Holdings::find(const request::FindFunction& function) {
  const auto found = std::make_shared<Function>(Function{get<Module>(function.module)});
  const image::Symbol& symbol = symbol_of(*found->module, function.symbol);
  keep(function.id, found);
  if (!found->module->on_device) {
    backend::check_is_host_function(symbol);
    found->host_function = symbol.host_function;
    return {{}, symbol.parameter_sizes.value(), {}};
  }
  found->kernel = found->module->on_device->function(symbol, function.name, true);
  return {found->kernel->limits, found->kernel->parameter_sizes, found->kernel->parameter_offsets};
}

std::size_t Holdings::find(const request::FindGlobal& global) {
  const std::shared_ptr<const Module> module = get<Module>(global.module);
  const auto found = std::make_shared<Global>(
      Global{module, module->on_device->global(symbol_of(*module, global.symbol))});
  keep(global.id, found);
  return found->memory->size();
}

}  // namespace kerndock::worker
