#include "tuning/variables.hpp"

#include <algorithm>
#include <optional>

#include "backend/backends.hpp"
#include "backend/plugin_library.hpp"
#include "image/plugin_tables.hpp"
#include "image/survey.hpp"

namespace kerndock::tuning {
namespace {

/// Only code for a GPU shows its variables. There may be none.
std::vector<image::Image> gpu_code_of(const registry::KernelEntry& kernel,
                                      const manifest::Manifest& standard,
                                      const backend::DeviceInfo& device) try {
  std::vector<image::Image> images = kernel.plugin.unopened_images(
      standard, device.can.runs_gpu_code ? device : backend::device_for("sm_90"));
  if (!images.empty() && images.front().kind == image::ImageKind::unopened) {
    images = backend::images_from(image::read_tables_from_file(images.front().data).images,
                                  kernel.schema.sources);
  }
  std::erase_if(images,
                [](const auto& image) { return !image.is_for_gpu() || image.data.empty(); });
  return images;
} catch (const Error& error) {
  if (error.code() != Code::build_failed) throw;
  return {};
}

}  // namespace

bool may_share_variables(const registry::KernelEntry& kernel, const manifest::Manifest& standard,
                         const backend::DeviceInfo& device) {
  const bool has_globals = !standard.globals.empty();
  const bool has_neighbours =
      std::ranges::count(kernel.plugin.plugin().manifest().kernels, kernel.schema.sources,
                         &schema::KernelSchema::sources) > 1;
  if (!has_globals && !has_neighbours) return false;
  const std::vector<image::Image> images = gpu_code_of(kernel, standard, device);
  return images.empty() ? has_globals : image::survey(images.front()).has_writable_globals;
}

}  // namespace kerndock::tuning
