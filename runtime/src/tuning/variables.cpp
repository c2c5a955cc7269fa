#include "tuning/variables.hpp"

#include <algorithm>
#include <optional>

#include "backend/backends.hpp"
#include "backend/plugin_library.hpp"
#include "base/fail.hpp"
#include "compile/written_variables.hpp"
#include "image/plugin_tables.hpp"
#include "image/survey.hpp"
#include "registry/tuned_code.hpp"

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

void check_shares_no_variable(const registry::KernelEntry& kernel,
                              const manifest::Manifest& standard, std::string_view source,
                              const backend::DeviceInfo& device) {
  if (!registry::shares_its_file(kernel.plugin.plugin().manifest(), kernel.schema.name)) return;
  const std::vector<image::Image> images = gpu_code_of(kernel, standard, device);
  const auto ptx = std::ranges::find(images, image::ImageKind::ptx, &image::Image::kind);
  std::optional<std::string> name;
  if (ptx != images.end()) {
    name = compile::find_written_variable(ptx->data, source);
  } else if (images.empty()) {
    name = compile::find_device_variable(source);
  } else if (image::survey(images.front()).has_writable_globals) {
    name = "";
  }
  if (!name) return;
  fail(Code::unsupported,
       "its file {} that the host or another function could use, and each configuration would have "
       "its own; make it const, pass it as a buffer, or give the kernel a file of its own",
       name->empty() ? "may have a __device__ variable" : "has a variable, " + *name + ",");
}

}  // namespace kerndock::tuning
