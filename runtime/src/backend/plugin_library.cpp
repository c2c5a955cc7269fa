#include "backend/plugin_library.hpp"

#include <algorithm>
#include <iterator>
#include <memory>

#include "base/fail.hpp"
#include "base/library.hpp"
#include "image/plugin_tables.hpp"

namespace kerndock::backend {

std::vector<image::Image> open_plugin_library(const InputFile& copy) {
  const auto library = std::make_shared<Library>(Library::open_copy(copy));
  auto* entry = library->find<decltype(kerndock_plugin_entry)>("kerndock_plugin_entry");
  if (entry == nullptr) fail(Code::bad_plugin, "it doesn't export kerndock_plugin_entry");
  const kerndock_plugin* tables = entry();
  if (tables == nullptr) fail(Code::bad_plugin, "its kerndock_plugin_entry returned null");
  return image::read_tables(*tables, library).images;
}

std::vector<image::Image> images_from(std::span<const image::Image> images,
                                      std::span<const std::string> sources) {
  std::vector<image::Image> wanted;
  std::ranges::copy_if(images, std::back_inserter(wanted), [&](const image::Image& image) {
    return image.kind == image::ImageKind::unopened ||
           std::ranges::count(sources, image.source) != 0;
  });
  return wanted;
}

const image::Image& host_image_of(std::span<const image::Image> images) {
  if (images.empty()) fail(Code::bad_plugin, "the plugin has no host code for it");
  return images.front();
}

void check_is_host_function(const image::Symbol& symbol) {
  if (symbol.host_function != nullptr && symbol.parameter_sizes) return;
  fail(Code::bad_plugin, "the plugin lists {}, but gives no function", symbol.name);
}

}  // namespace kerndock::backend
