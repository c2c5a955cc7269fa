#include "image/target.hpp"

#include "support/checks.hpp"

namespace kerndock::test {
namespace {

using Names = std::vector<std::string>;

Names choices(int arch, const Names& cubins, const Names& ptx = {}) {
  std::vector<image::Image> images;
  for (const std::string& target : ptx) images.push_back({image::ImageKind::ptx, "", target});
  for (const std::string& target : cubins) images.push_back({image::ImageKind::cubin, "", target});
  Names labels;
  for (const image::Image* image : image::images_for_gpu(images, arch)) {
    labels.push_back(image->label());
  }
  return labels;
}

TEST_CASE("a cubin runs on its own major version, from its minor one on") {
  CHECK(choices(89, {"sm_75", "sm_80", "sm_86", "sm_90"}) == Names{"sm_86 cubin", "sm_80 cubin"});
  CHECK(choices(80, {"sm_86"}).empty());
}

TEST_CASE("PTX runs on anything later, and comes after every cubin") {
  CHECK(choices(86, {"sm_80"}, {"sm_75", "sm_86", "sm_90"}) ==
        Names{"sm_80 cubin", "sm_86 PTX", "sm_75 PTX"});
  CHECK(choices(110, {"sm_100", "sm_120"}, {"sm_75", "sm_120"}) == Names{"sm_75 PTX"});
}

TEST_CASE("an sm_90a image is chosen only on that chip") {
  CHECK(choices(90, {"sm_90", "sm_90a"}) == Names{"sm_90a cubin", "sm_90 cubin"});
  CHECK(choices(100, {"sm_90a"}, {"sm_90a"}).empty());
  CHECK(choices(103, {"sm_100a"}, {"sm_100a"}).empty());
}

TEST_CASE("an sm_100f image is chosen only in that family") {
  CHECK(choices(103, {"sm_100f"}, {"sm_100f"}) == Names{"sm_100f cubin", "sm_100f PTX"});
  CHECK(choices(120, {"sm_100f"}, {"sm_100f"}).empty());
  CHECK(choices(100, {"sm_103f"}).empty());
}

}  // namespace
}  // namespace kerndock::test
