#include "png_file.hpp"

#include <png.h>

#include <memory>
#include <stdexcept>

void read_png(const std::filesystem::path& file,
              const std::function<std::uint8_t*(const kerndock::Shape&)>& room_for) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&image, png_image_free);
  const auto refuse = [&](const char* why) {
    throw std::runtime_error("can't read " + file.string() + ": " + why);
  };
  if (png_image_begin_read_from_file(&image, file.c_str()) == 0) refuse(std::data(image.message));
  if (std::uint64_t{image.width} * image.height > 1 << 27) refuse("it has over 2^27 pixels");
  image.format = PNG_FORMAT_RGBA;
  image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  std::uint8_t* pixels = room_for({image.height, image.width, 4});
  if (png_image_finish_read(&image, nullptr, pixels, 0, nullptr) == 0) {
    refuse(std::data(image.message));
  }
}

void write_png(const std::filesystem::path& file, const kerndock::Shape& shape,
               const std::uint8_t* pixels) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.height = static_cast<png_uint_32>(shape[0]);
  image.width = static_cast<png_uint_32>(shape[1]);
  image.format = PNG_FORMAT_RGBA;
  if (png_image_write_to_file(&image, file.c_str(), 0, pixels, 0, nullptr) == 0) {
    throw std::runtime_error("can't write " + file.string() + ": " + std::data(image.message));
  }
}
