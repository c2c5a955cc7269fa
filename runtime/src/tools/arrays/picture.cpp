#include "tools/arrays/picture.hpp"

#include <array>

#include "base/fail.hpp"

namespace kerndock::tools {
namespace {

using Rgba = std::array<std::uint16_t, 4>;

Rgba pixel_of(const Picture& picture, std::size_t index) {
  const std::uint16_t* own = &picture.samples[index * picture.channels.count];
  const std::size_t step = picture.channels.has_colour() ? 1 : 0;
  return {own[0], own[step], own[2 * step],
          picture.channels.has_alpha() ? own[picture.channels.count - 1] : picture.white};
}

/// By the weights of Rec. 601.
std::uint16_t luma_of(const Rgba& pixel) {
  return static_cast<std::uint16_t>((299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2] + 500) /
                                    1000);
}

}  // namespace

bool Picture::looks_grey() const {
  for (std::size_t i = 0; channels.has_colour() && i < pixels(); ++i) {
    const Rgba pixel = pixel_of(*this, i);
    if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) return false;
  }
  return true;
}

bool Picture::looks_opaque() const {
  for (std::size_t i = 0; channels.has_alpha() && i < pixels(); ++i) {
    if (pixel_of(*this, i)[3] != white) return false;
  }
  return true;
}

void Picture::unpack(const unsigned char* bytes) {
  samples.resize(sample_count());
  const bool is_wide = bytes_per_sample() == 2;
  for (std::uint16_t& sample : samples) {
    sample = *bytes++;
    if (is_wide) sample = static_cast<std::uint16_t>(sample << 8 | *bytes++);
  }
}

std::vector<unsigned char> Picture::pack() const {
  std::vector<unsigned char> bytes;
  bytes.reserve(samples.size() * bytes_per_sample());
  for (const std::uint16_t sample : samples) {
    if (bytes_per_sample() == 2) bytes.push_back(static_cast<unsigned char>(sample >> 8));
    bytes.push_back(static_cast<unsigned char>(sample));
  }
  return bytes;
}

void check_picture_size(std::uint64_t rows, std::uint64_t cols) {
  if (rows != 0 && cols != 0 && rows <= most_pixels / cols) return;
  fail(Code::io, "it has {} rows of {} pixels, but an image has from 1 to {} pixels", rows, cols,
       most_pixels);
}

Picture with_channels(Picture picture, Channels wanted) {
  if (picture.channels.count == wanted.count) return picture;
  Picture made{picture.rows, picture.cols, wanted, picture.white};
  made.samples.reserve(made.sample_count());
  for (std::size_t i = 0; i < picture.pixels(); ++i) {
    const Rgba pixel = pixel_of(picture, i);
    if (wanted.has_colour()) {
      made.samples.insert(made.samples.end(), pixel.begin(), pixel.begin() + 3);
    } else {
      made.samples.push_back(luma_of(pixel));
    }
    if (wanted.has_alpha()) made.samples.push_back(pixel[3]);
  }
  return made;
}

Picture one_channel(const Picture& picture, int channel) {
  Picture made{picture.rows, picture.cols, {}, picture.white};
  made.samples.resize(picture.pixels());
  for (std::size_t i = 0; i < picture.pixels(); ++i) {
    made.samples[i] = pixel_of(picture, i).at(channel);
  }
  return made;
}

}  // namespace kerndock::tools
